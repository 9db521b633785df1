package fleet

import (
	"os"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/kinetrace/kinetrace/stream/natstest"
)

// BenchmarkCoordination measures a fleet whose nodes run no video, on a cluster of three servers.
func BenchmarkCoordination(b *testing.B) {
	const nodes, all, capacity, idle = 50, 1000, 32, 20 * time.Second
	cluster := natstest.RunCluster(b)
	natstest.CreateStream(b, cluster.URL(), 0)
	s, proxy := newTestFleet(b, cluster.URL()), natstest.NewProxy(b, cluster[0].Address)
	// timed makes a change, and reports how long it takes until that many nodes share all cameras,
	// and how many cameras were started.
	timed := func(name string, sharers int, change func()) {
		began, starts := time.Now(), s.starts
		change()
		natstest.Await(b, name, func() bool { return s.even(sharers, all) })
		b.ReportMetric(time.Since(began).Seconds(), name+"-s")
		time.Sleep(2 * time.Second) // the measurement includes any needless restarts after the shares are even
		b.ReportMetric(float64(s.starts-starts), name+"-starts")
	}
	var hosts []*host
	for i, name := range names("node", nodes) {
		hosts = append(hosts, s.join(name, capacity, func(o *Options) {
			if i == 0 {
				o.NATS.URL = proxy.URL()
			}
		}))
	}
	for _, h := range hosts {
		natstest.Await(b, "a node to join", func() bool { return h.Stats().Joined })
	}
	first, second := newBundle(b, 1), newBundle(b, 2)
	timed("apply", nodes, func() { s.apply(Cameras{Each: cameras(all), Bundle: first}) })

	own, servers := []int{os.Getpid()}, []int{cluster[0].Process.Pid, cluster[1].Process.Pid, cluster[2].Process.Pid}
	ownBefore, serversBefore, writes := cpuSeconds(b, own), cpuSeconds(b, servers), s.writes()
	time.Sleep(idle)
	b.ReportMetric(100*(cpuSeconds(b, own)-ownBefore)/idle.Seconds()/nodes, "calm-%core/node")
	b.ReportMetric(100*(cpuSeconds(b, servers)-serversBefore)/idle.Seconds()/float64(len(servers)), "calm-%core/server")
	b.ReportMetric(float64(s.writes()-writes)/idle.Seconds(), "calm-writes/s")

	timed("publish", nodes, func() {
		update, err := s.admin.Publish(b.Context(), second)
		must(b, err)
		s.awaitProblems(update)
	})
	timed("status", nodes, func() {
		_, err := s.admin.Status(b.Context())
		must(b, err)
	})
	timed("stop", nodes-1, hosts[1].stop)
	newcomer := s.newHost("newcomer", capacity)
	timed("join", nodes, func() { s.run("newcomer", newcomer) })
	timed("death", nodes-1, func() { proxy.Sever(true) })
	b.ReportMetric(0, "ns/op")
}

// even reports whether exactly that many hosts run all the cameras, in shares that differ by at
// most one.
func (s *testFleet) even(sharers, all int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	running, total := 0, 0
	for _, h := range s.hosts {
		if !h.Stats().Joined {
			continue // a node that is cut off keeps running its cameras
		}
		if n := len(h.cameras); n == all/sharers || n == (all+sharers-1)/sharers {
			running, total = running+1, total+n
		} else if n > 0 {
			return false
		}
	}
	return running == sharers && total == all
}

func (s *testFleet) writes() uint64 {
	v, err := s.admin.readSnapshot(s.t.Context())
	must(s.t, err)
	return v.stream.State.LastSeq
}

func cpuSeconds(b *testing.B, processes []int) (seconds float64) {
	for _, id := range processes {
		process, err := procfs.NewProc(id)
		must(b, err)
		stat, err := process.Stat()
		must(b, err)
		seconds += stat.CPUTime()
	}
	return seconds
}
