// Package stream leads from pictures to messages, in four stages:
//
//	pictures -> Observer -> Observation, a slice of trajectories
//	         -> WindowScorer -> Window, evidence for each class
//	         -> Detector -> Event
//	         -> Reporter -> message.Message
//
// [Analyzer] joins the first two, which are the costly ones, and a Reporter
// holds a Detector. Each stage is a plain value with no goroutine, clock or
// network inside, and what it hands on is valid until its next call. The
// trainer drives the same stages, so training and live use cannot disagree.
//
// Sub-package camera feeds them from a source, and sub-package bus publishes.
package stream
