/** The Java client of SDS. Start with {@link sds.Client}. */
package sds;
