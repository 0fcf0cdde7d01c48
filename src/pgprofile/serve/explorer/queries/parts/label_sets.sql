-- For after FROM: the labels in the profile p, and their weight.
{ext}.profile_labels({weighed_stacks}, {metric})
