"""One module per subcommand, each with a `command`. They import lazily, so that help is instant."""
