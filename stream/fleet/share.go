package fleet

import (
	"cmp"
	"maps"
	"slices"
)

// share returns the cameras that each node should run. A node's count is proportional to its
// capacity and never exceeds it, and as few cameras as possible move from their current holders. A
// holder whose capacity is 0 keeps its cameras.
//
// Every node computes this independently. They agree because the result depends only on the
// arguments, and does not change as leases move towards it.
func share(cameras []string, capacities map[string]int, holders map[string]string) map[string][]string {
	shares := map[string][]string{}
	var free []string
	movable := len(cameras)
	for _, camera := range cameras {
		holder, held := holders[camera]
		if !held {
			free = append(free, camera)
			continue
		}
		if shares[holder] = append(shares[holder], camera); capacities[holder] == 0 {
			movable--
		}
	}
	nodes := slices.DeleteFunc(slices.Sorted(maps.Keys(capacities)), func(node string) bool { return capacities[node] == 0 })
	quotas := apportion(movable, nodes, capacities, shares)
	for _, node := range nodes {
		kept := min(len(shares[node]), quotas[node])
		free, shares[node] = append(free, shares[node][kept:]...), shares[node][:kept]
	}
	slices.Sort(free)
	for _, node := range nodes {
		taken := min(quotas[node]-len(shares[node]), len(free))
		shares[node], free = append(shares[node], free[:taken]...), free[taken:]
	}
	return shares
}

// apportion divides cameras by the method of largest remainders, except that a
// node which already holds more than its share rounded down is rounded up first.
func apportion(cameras int, nodes []string, capacities map[string]int, held map[string][]string) map[string]int {
	total := 0
	for _, node := range nodes {
		total += capacities[node]
	}
	cameras = min(cameras, total)
	quotas, claims, left := map[string]int{}, map[string]int{}, cameras
	for _, node := range nodes {
		quotas[node], claims[node] = cameras*capacities[node]/total, cameras*capacities[node]%total
		if left -= quotas[node]; claims[node] > 0 && len(held[node]) > quotas[node] {
			claims[node] += total
		}
	}
	byClaim := slices.SortedStableFunc(slices.Values(nodes), func(a, b string) int { return cmp.Compare(claims[b], claims[a]) })
	for _, node := range byClaim[:left] {
		quotas[node]++
	}
	return quotas
}
