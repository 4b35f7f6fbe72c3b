"""The subcommands of `fewsight`. Each imports torch only when it runs."""
