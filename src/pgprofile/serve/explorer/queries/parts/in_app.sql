-- Whether a row's function is the application's own.
coalesce(in_app, {ext}.profile_store_is_app(name, file, module))
