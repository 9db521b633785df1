package fleet

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func names(prefix string, n int) (all []string) {
	for i := range n {
		all = append(all, fmt.Sprintf("%s%04d", prefix, i))
	}
	return all
}

func holdersOf(t *rapid.T, shares map[string][]string) map[string]string {
	holders := map[string]string{}
	for node, cameras := range shares {
		for _, camera := range cameras {
			if holders[camera] != "" {
				t.Fatalf("%s goes to %s and to %s", camera, holders[camera], node)
			}
			holders[camera] = node
		}
	}
	return holders
}

// drawFleet returns cameras with random holders, which include nodes whose capacity is 0.
func drawFleet(t *rapid.T) (cameras []string, capacities map[string]int, holders map[string]string) {
	cameras, capacities, holders = names("c", rapid.IntRange(0, 60).Draw(t, "cameras")), map[string]int{}, map[string]string{}
	nodes := names("n", rapid.IntRange(1, 7).Draw(t, "nodes"))
	for _, node := range nodes {
		capacities[node] = rapid.IntRange(0, 30).Draw(t, "capacity")
	}
	for _, camera := range cameras {
		if rapid.Bool().Draw(t, "held") {
			holders[camera] = rapid.SampledFrom(nodes).Draw(t, "holder")
		}
	}
	return cameras, capacities, holders
}

func TestSharesAreProportionalWithinCapacityAndMoveNoCameraNeedlessly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cameras, capacities, holders := drawFleet(t)
		shares := share(cameras, capacities, holders)
		after, held := holdersOf(t, shares), map[string]int{}
		movable, room := len(cameras), 0
		for _, node := range holders {
			if held[node]++; capacities[node] == 0 {
				movable--
			}
		}
		for _, capacity := range capacities {
			room += capacity
		}
		if unplaced := len(cameras) - len(after); unplaced != max(0, movable-room) {
			t.Fatalf("%d cameras are unplaced, with room for %d of %d", unplaced, room, movable)
		}
		for node, capacity := range capacities {
			exact := float64(held[node])
			if capacity > 0 {
				exact = float64(min(movable, room)*capacity) / float64(room)
			}
			kept := len(slices.DeleteFunc(slices.Clone(shares[node]), func(camera string) bool { return holders[camera] != node }))
			if got := len(shares[node]); math.Abs(float64(got)-exact) >= 1 || kept != min(got, held[node]) {
				t.Fatalf("%s gets %d, not %.2f, and keeps %d of its %d", node, got, exact, kept, held[node])
			}
		}
	})
}

func TestSharesStayTheSameInWhateverOrderLeasesMove(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cameras, capacities, holders := drawFleet(t)
		want := holdersOf(t, share(cameras, capacities, holders))
		for !maps.Equal(holders, want) {
			wrong := slices.DeleteFunc(slices.Clone(cameras), func(camera string) bool { return holders[camera] == want[camera] })
			if camera := rapid.SampledFrom(wrong).Draw(t, "moved"); holders[camera] == "" {
				holders[camera] = want[camera]
			} else {
				delete(holders, camera)
			}
			if got := holdersOf(t, share(cameras, capacities, holders)); !maps.Equal(got, want) {
				t.Fatalf("the shares went from %v to %v", want, got)
			}
		}
	})
}
