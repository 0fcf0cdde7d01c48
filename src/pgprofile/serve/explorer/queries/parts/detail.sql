-- What to draw: the merge, or the part of it that a picture had to prune.
{merge}
