package sds;

import java.util.List;

/**
 * The answer to a query.
 *
 * @param rows leave out the columns that are NULL
 */
public record Rows(List<String> columns, List<Item> rows, long recordsRead) {}
