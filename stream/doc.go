// Package stream turns pictures into messages, in four stages:
//
//	picture -> observe.Observer    -> Observation: the trajectories of a fifth of a second
//	        -> detect.WindowScorer -> Window: the evidence for each class
//	        -> detect.Detector     -> Event
//	        -> detect.Reporter     -> message.Message
//
// [Analyzer] joins the first two stages, which are the costly ones, and a Reporter
// holds a Detector. Each stage is a plain value with no goroutine, clock or network
// inside, and its output is valid until its next call. The trainer runs the same
// stages, so training and live use cannot disagree.
//
// Sub-package camera feeds the stages from a source, and sub-package bus publishes
// the messages.
package stream
