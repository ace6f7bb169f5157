"""SVG pictures from the standard library: regions and a vote, a tree search, score against k."""
