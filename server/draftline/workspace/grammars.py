"""Which of ast-grep's grammars reads a file, and which of its nodes define a name."""

from pathlib import Path

SUFFIXES = {
    "bash": "sh bash",
    "c": "c",
    "cpp": "cc cpp cxx h hh hpp",
    "csharp": "cs",
    "css": "css",
    "dart": "dart",
    "elixir": "ex exs",
    "go": "go",
    "haskell": "hs",
    "java": "java",
    "javascript": "js jsx mjs cjs",
    "json": "json",
    "kotlin": "kt kts",
    "lua": "lua",
    "php": "php",
    "python": "py pyi",
    "ruby": "rb",
    "rust": "rs",
    "scala": "scala",
    "swift": "swift",
    "tsx": "tsx",
    "typescript": "ts mts cts",
    "yaml": "yaml yml",
}
LANGUAGES = {f".{suffix}": language for language, suffixes in SUFFIXES.items() for suffix in suffixes.split()}

_C = (
    "function_definition struct_specifier union_specifier enum_specifier type_definition preproc_function_def"
)
_JS = "function_declaration generator_function_declaration class_declaration method_definition"
_TS = (
    f"{_JS} abstract_class_declaration interface_declaration type_alias_declaration enum_declaration "
    "internal_module method_signature abstract_method_signature function_signature"
)
_JAVA = (
    "class_declaration interface_declaration enum_declaration record_declaration method_declaration "
    "constructor_declaration"
)

# Nodes that are a symbol wherever they stand.
DEFINITIONS = {
    "bash": "function_definition",
    "c": f"{_C} preproc_def",
    "cpp": f"{_C} preproc_def class_specifier namespace_definition alias_declaration",
    "csharp": f"{_JAVA} struct_declaration property_declaration",
    "go": "function_declaration method_declaration type_spec type_alias",
    "java": _JAVA,
    "javascript": _JS,
    "kotlin": "function_declaration class_declaration object_declaration",
    "lua": "function_declaration",
    "php": "function_definition method_declaration class_declaration interface_declaration trait_declaration",
    "python": "function_definition class_definition",
    "ruby": "method singleton_method class module",
    "rust": "function_item function_signature_item struct_item enum_item union_item trait_item impl_item "
    "mod_item type_item const_item static_item macro_definition",
    "scala": "function_definition class_definition object_definition trait_definition",
    "swift": "function_declaration class_declaration protocol_declaration",
    "tsx": _TS,
    "typescript": _TS,
}

# Nodes that are a symbol at the top of a file, or when their value is a function.
BINDINGS = {
    "go": "const_spec var_spec",
    "javascript": "variable_declarator field_definition pair assignment_expression",
    "python": "assignment",
    "tsx": "variable_declarator public_field_definition pair assignment_expression",
    "typescript": "variable_declarator public_field_definition pair assignment_expression",
}


def language_of(path: Path) -> str | None:
    return LANGUAGES.get(path.suffix.lower())
