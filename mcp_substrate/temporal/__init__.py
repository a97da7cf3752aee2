"""Time-respecting paths, motifs, aggregates and overlaps."""
