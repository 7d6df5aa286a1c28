"""Documents for a reader: a page, a workbook, a chart and a notebook's table."""
