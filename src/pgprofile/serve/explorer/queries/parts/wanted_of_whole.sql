-- The merge, less the stacks that the page leaves out.
{ext}.profile_filter(
    {whole},
    ignore => {ignore})
