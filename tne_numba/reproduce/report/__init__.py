"""From the cells' figures to tables, plots and verdicts, as HTML and as Markdown."""
