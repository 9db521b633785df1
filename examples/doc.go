// Package examples holds example subscribers, one folder a language, and the
// test that runs them against a real server.
package examples
