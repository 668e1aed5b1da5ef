"""Commands on a throwaway view of the project that holds buffers and draft."""
