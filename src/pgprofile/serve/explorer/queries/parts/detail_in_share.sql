-- The other stacks lose their frames but keep their weight, so that shares stay the same.
{ext}.profile_store_focus({ext}.profile_store_focus({ext}.profile_store_focus(
    {merge},
    {focus1}), {focus2}), {focus3})
