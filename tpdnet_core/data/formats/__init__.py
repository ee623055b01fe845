"""One module per label format. Each has `find`, `index` and `read`; see `layouts.Format`."""
