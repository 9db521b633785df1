package natstest

import "testing"

// Among 500 ports that were picked at random, two would almost always be the same.
func TestAPortIsNotGivenOutTwiceWhileItsServerIsDown(t *testing.T) {
	given := map[int]bool{}
	for range 500 {
		port := freePort(t)
		if given[port] {
			t.Fatalf("port %d was given out twice", port)
		}
		given[port] = true
	}
}
