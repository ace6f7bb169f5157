/* SIMD kernels that complete the leaves of a KD-tree: bounding boxes and duplicate detection. */

/* Sorts distinct point `indices` by quicksort, with their mean as the pivot. They are 31-bit
 * integers, so their range limits how many successive partitions can be unbalanced. */
static void sort_indices(int32_t *indices, int32_t count) {
    enum { RANK_SORT_SIZE = 64 };
    int32_t sorted_count = 1;
    while (sorted_count < count && indices[sorted_count - 1] < indices[sorted_count])
        sorted_count++;
    if (sorted_count >= count) return;
    if (count <= RANK_SORT_SIZE) {
        int32_t unsorted[RANK_SORT_SIZE];
        for (int i = 0; i < RANK_SORT_SIZE; i++) unsorted[i] = i < count ? indices[i] : INT32_MAX;
        for (int i = 0; i < count; i++) {
            int32_t rank = 0;
            for (int j = 0; j < RANK_SORT_SIZE; j++) rank += unsorted[j] < unsorted[i];
            indices[rank] = unsorted[i];
        }
        return;
    }
    int64_t sum = 0;
    for (int32_t i = 0; i < count; i++) sum += indices[i];
    int32_t mean = (int32_t)(sum / count), lower_count = 0;
    for (int32_t i = 0; i < count; i++) { /* a branchless Lomuto partition */
        int32_t index = indices[i];
        indices[i] = indices[lower_count];
        indices[lower_count] = index;
        lower_count += index <= mean;
    }
    sort_indices(indices, lower_count);
    sort_indices(indices + lower_count, count - lower_count);
}

/* Distinct exact points can round to one embedded point. */
static bool has_equal_exact_points(const tk_index *tree, const Child *leaf) {
    if (!tree->exact_points) return true;
    const double *first = tree->exact_points + tree->point_indices[leaf->begin] * tree->dimension;
    for (int32_t position = leaf->begin; position < leaf->end; position++) {
        const double *point = tree->exact_points + tree->point_indices[position] * tree->dimension;
        for (int64_t axis = 0; axis < tree->dimension; axis++)
            if (point[axis] != first[axis]) return false;
    }
    return true;
}

/* Also sets each leaf's `min_index`, and marks duplicate leaves. A slot without a leaf receives an
 * empty box, which tk_compute_internal_boxes replaces if the slot has an internal node. */
static void compute_leaf_boxes(tk_index *tree, int64_t begin, int64_t end) {
    for (int64_t node_index = begin; node_index < end; node_index++) {
        Node *node = &tree->nodes[node_index];
        double *boxes = get_boxes(tree, node_index);
        for (int64_t i = 0; i < tree->dimension * 2 * FANOUT; i += LANES) {
            bool is_maximum = i & FANOUT;
            store_vector(boxes + i, broadcast_double(is_maximum ? -INFINITY : INFINITY));
        }
        for (int slot = 0; slot < node->child_count; slot++) {
            Child *leaf = &node->children[slot];
            if (leaf->node != LEAF) continue;
            double *box = boxes + slot;
            bool all_duplicates = true;
            for (int64_t axis = 0; axis < tree->dimension; axis++, box += 2 * FANOUT) {
                find_range(get_column(tree, axis), leaf->begin, leaf->end, box, box + FANOUT);
                all_duplicates &= box[0] == box[FANOUT];
            }
            if (all_duplicates && has_equal_exact_points(tree, leaf)) {
                leaf->node = DUPLICATE_LEAF;
                sort_indices(tree->point_indices + leaf->begin, leaf->end - leaf->begin);
            }
            int32_t min_index = INT32_MAX;
            for (int32_t position = leaf->begin; position < leaf->end; position++)
                min_index = MIN(min_index, tree->point_indices[position]);
            leaf->min_index = min_index;
        }
    }
}
