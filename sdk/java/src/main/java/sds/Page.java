package sds;

import java.util.List;
import java.util.Optional;

/**
 * One page of a scan.
 *
 * @param records may be few, or none, even though more follow
 * @param next the start of the following page; there is none at the end
 */
public record Page(List<Item> records, Optional<Item> next) {}
