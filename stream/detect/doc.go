// Package detect scores each actor's sliding window of observations, decides
// where events start and end, and makes the messages that say so.
package detect
