"""What every layer needs, and no study is about: errors, safe writing of files, progress, words and catalogs."""
