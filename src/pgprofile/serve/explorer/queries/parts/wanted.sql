-- The profile p, less the stacks that the page leaves out.
p
