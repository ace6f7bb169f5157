/* The scalar steps of a KD-tree build: its setup, and grouping binary splits into nodes. */
#include "../index.h"

/* Smaller leaves are slower to search, and their boxes need more memory than their points. */
enum { MIN_LEAF_SIZE_OPTION = 16 };

static int64_t get_split_capacity(const tk_index *tree) {
    return tree->point_count / get_min_leaf_size(tree) + 1;
}

int tk_init_tree(tk_index *tree, int64_t leaf_size, int cycle_axes, tk_subtree *root) {
    tree->leaf_size = (int32_t)MAX(MIN_LEAF_SIZE_OPTION, MIN(leaf_size, tree->point_count));
    tree->cycle_axes = cycle_axes;
    /* A split is stored at middle / min leaf size. That index is unique, so no lock is needed. */
    tree->splits = ALLOCATE(Split, get_split_capacity(tree));
    *root = (tk_subtree){0, (int32_t)tree->point_count, 0, &tree->root_link};
    return tree->splits ? 0 : OUT_OF_MEMORY;
}

/* Writes the nodes, and compacts the splits so that those of one node are adjacent. */
typedef struct {
    const Split *sparse_splits; /* as tk_split_subtree stored them */
    Split *compact_splits;
    Node *nodes;
    int32_t split_count, node_count;
} NodeBuilder;

/* A subtree of the binary tree. */
typedef struct {
    int32_t begin, end;
    int32_t split; /* an index into `sparse_splits`, or negative for a leaf */
    int32_t *link; /* receives the subtree's link in the compacted tree */
} Branch;

/* Returns the point count of `branch`, or 0 for a leaf. */
static int32_t get_expandable_size(Branch branch) {
    return branch.split < 0 ? 0 : branch.end - branch.begin;
}

/* Replaces the largest of `branches` by its two halves until there are FANOUT, or only leaves.
 * `branches` initially has one element. Returns the final count. */
static int expand_branches(NodeBuilder *builder, Branch branches[FANOUT]) {
    int count = 1;
    for (; count < FANOUT; count++) {
        int largest = 0;
        for (int i = 1; i < count; i++) {
            if (get_expandable_size(branches[i]) > get_expandable_size(branches[largest]))
                largest = i;
        }
        Branch parent = branches[largest];
        if (parent.split < 0) break;
        *parent.link = builder->split_count++;
        Split *split = &builder->compact_splits[*parent.link];
        *split = builder->sparse_splits[parent.split];
        int32_t *links = split->links;
        for (int i = count; i > largest + 1; i--) branches[i] = branches[i - 1];
        branches[largest] = (Branch){parent.begin, split->middle, links[0], &links[0]};
        branches[largest + 1] = (Branch){split->middle, parent.end, links[1], &links[1]};
    }
    return count;
}

/* Appends the node for `root`, and then its descendants, in preorder. */
static void build_node(NodeBuilder *builder, Branch root, int32_t child_id) {
    Branch branches[FANOUT] = {root};
    int child_count = expand_branches(builder, branches);
    int32_t node = builder->node_count++;
    builder->nodes[node] = (Node){.child_count = child_count, .child_id = child_id};
    for (int slot = 0; slot < child_count; slot++) {
        Branch branch = branches[slot];
        bool is_leaf = branch.split < 0;
        builder->nodes[node].children[slot] = (Child){
            .begin = branch.begin, .end = branch.end, .node = is_leaf ? LEAF : builder->node_count};
        if (is_leaf)
            *branch.link = ~(node * FANOUT + slot);
        else
            build_node(builder, branch, node * FANOUT + slot);
    }
}

int64_t tk_build_nodes(tk_index *tree) {
    /* A node has FANOUT children, or else only leaves and more than leaf_size points. The unused
     * part of this upper bound is never written, so it occupies no physical memory. */
    tree->nodes = ALLOCATE(Node, 2 * tree->point_count / tree->leaf_size + 1);
    NodeBuilder builder = {.sparse_splits = tree->splits,
                           .compact_splits = ALLOCATE(Split, get_split_capacity(tree)),
                           .nodes = tree->nodes};
    if (builder.compact_splits && builder.nodes) {
        Branch root = {0, (int32_t)tree->point_count, tree->root_link, &tree->root_link};
        build_node(&builder, root, -1);
        tree->node_count = builder.node_count;
        tree->boxes = ALLOCATE(double, tree->node_count * tree->dimension * 2 * FANOUT);
    }
    tk_free(tree->splits);
    tree->splits = builder.compact_splits;
    return tree->boxes ? tree->node_count : OUT_OF_MEMORY;
}

/* Nodes are in preorder, so iterating in reverse visits children before their parents. */
void tk_compute_internal_boxes(tk_index *tree) {
    USE_DEFAULT_FLOAT_MODE;
    for (int32_t node_index = tree->node_count - 1; node_index > 0; node_index--) {
        const Node *node = &tree->nodes[node_index];
        int32_t parent = node->child_id / FANOUT, slot = node->child_id % FANOUT;
        const double *child_boxes = get_boxes(tree, node_index);
        double *box = get_boxes(tree, parent) + slot;
        for (int64_t axis = 0; axis < tree->dimension; axis++) {
            double minimum = INFINITY, maximum = -INFINITY;
            for (int i = 0; i < FANOUT; i++) {
                minimum = MIN(minimum, child_boxes[i]);
                maximum = MAX(maximum, child_boxes[FANOUT + i]);
            }
            box[0] = minimum;
            box[FANOUT] = maximum;
            child_boxes += 2 * FANOUT;
            box += 2 * FANOUT;
        }
        int32_t min_index = INT32_MAX;
        for (int i = 0; i < node->child_count; i++)
            min_index = MIN(min_index, node->children[i].min_index);
        tree->nodes[parent].children[slot].min_index = min_index;
    }
}
