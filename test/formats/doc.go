// Package formats has one end-to-end test: the same scene gives the same events in every video
// format.
package formats
