"""WACZ, and the WARC and CDXJ files inside it."""
