-- The profile p, in which a function has the one name that the page shows.
{wanted}
