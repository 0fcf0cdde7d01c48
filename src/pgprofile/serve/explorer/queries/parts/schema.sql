-- The store, for the extension's functions.  Beside it, they must be given the service.
(SELECT typnamespace::regnamespace FROM pg_type WHERE oid = pg_typeof(NULL::{store}.settings))
