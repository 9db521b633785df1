package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/kinetrace/kinetrace/internal/testkit/blackbox"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/subscribe"
	"github.com/kinetrace/kinetrace/stream/wait"
)

const (
	// samples is the number of rows of usage, besides the first.
	samples = 10
	// faultGap is the time between faults.
	faultGap = 3 * time.Second
)

func (r *rig) soak(ctx context.Context) error {
	took, err := r.startRecognizer(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("%d cameras of 640x360 at 25 fps and %d others were online after %.1f s. Running for %v.\n\n", r.cameras, len(r.sources())-r.cameras, took.Seconds(), r.duration)
	var faults []*fault
	if r.faults {
		faults = r.allFaults()
	}
	stopTiming := r.timeWindows(ctx)
	disturbed, err := r.injectFaults(ctx, faults)
	latencies := stopTiming()
	if err != nil {
		return err
	}
	if err := r.stopRecognizer(syscall.SIGTERM); err != nil {
		return err
	}
	stored, err := r.stored(ctx)
	if err != nil {
		return err
	}
	late := printFaults(faults)
	fmt.Printf("\nframes: %.0f decoded, %.0f dropped; cameras without a fault that went unanalysed: %d\n", r.frames, r.dropped, disturbed)
	printLatencies(latencies)
	flaws := blackbox.Audit(r.printed, stored)
	fmt.Printf("event messages: %d stored, %.0f refused, %d lost, %d duplicated, %d out of order, %d events unended\n",
		len(stored), r.refused, flaws.Lost, flaws.Duplicated, flaws.OutOfOrder, flaws.Unended)
	if fewest := r.printEvents(stored); late || disturbed > 0 || fewest == 0 || r.refused > 0 || flaws != (blackbox.Flaws{}) {
		return errors.New("a check failed; see the figures above")
	}
	return nil
}

// printEvents shows how many events the cameras gave, and returns the fewest.
func (r *rig) printEvents(stored []*message.Message) (fewest int) {
	events := map[string]int{}
	for _, m := range stored {
		if m.Type == message.Start {
			events[m.Camera]++
		}
	}
	fewest = len(stored)
	fmt.Print("events:")
	for _, name := range slices.Sorted(maps.Keys(r.sources())) {
		fewest = min(fewest, events[name])
		fmt.Printf(" %s %d", name, events[name])
	}
	fmt.Println()
	return fewest
}

// injectFaults injects the faults in turn, and prints the resource usage between them. It returns
// how often a camera that had no fault reported that it was not being analysed.
func (r *rig) injectFaults(ctx context.Context, faults []*fault) (disturbed int, err error) {
	fmt.Println("    time  MB a camera  unshared  MB parent  descriptors  goroutines  cores")
	began, rows, usage := time.Now(), 0, meter{}
	for turn := 0; ctx.Err() == nil; turn++ {
		if elapsed := time.Since(began); elapsed >= time.Duration(rows)*r.duration/samples {
			if err := usage.print(r.recognizer, elapsed); err != nil || elapsed >= r.duration {
				return disturbed, err
			}
			rows = int(elapsed*samples/r.duration) + 1
		}
		p, victim := r.recognizer, ""
		before := len(p.Messages())
		if len(faults) > 0 {
			// Shift by one camera each round, so that each camera gets each fault.
			if f, target := faults[turn%len(faults)], r.feeds[(turn+turn/len(faults))%len(r.feeds)]; !f.once || f.count == 0 {
				if f.camera != "" {
					target = &feed{name: f.camera}
				}
				noticed, recovered, err := f.inject(ctx, target)
				if err != nil {
					return 0, fmt.Errorf("%s: %w", f.name, err)
				}
				victim, f.count, f.noticed, f.recovered = target.name, f.count+1, max(f.noticed, noticed), max(f.recovered, recovered)
			}
		}
		wait.Sleep(ctx, faultGap)
		for _, m := range p.Messages()[before:] {
			if m.Type == message.Status && !analysed(m) && m.Camera != victim {
				disturbed++
			}
		}
	}
	return 0, ctx.Err()
}

// meter remembers the previous row, to compute the CPU time used since then.
type meter struct {
	elapsed time.Duration
	cpu     map[int]float64 // seconds, by process
}

func (m *meter) print(p *blackbox.Process, elapsed time.Duration) error {
	top, children, err := p.Family()
	if err != nil {
		return err
	}
	procs := slices.Collect(maps.Values(children))
	parent, err1 := blackbox.Measure(top)
	workers, err2 := blackbox.Measure(procs...)
	metrics, err3 := p.Metrics()
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	cpu, spent, cores := map[int]float64{}, 0.0, ""
	for _, proc := range append(procs, top) {
		if stat, err := proc.Stat(); err == nil {
			cpu[proc.PID] = stat.CPUTime()
			spent += stat.CPUTime() - m.cpu[proc.PID]
		}
	}
	if m.cpu != nil {
		cores = fmt.Sprintf("%.2f", spent/(elapsed-m.elapsed).Seconds())
	}
	fmt.Printf("%8v  %11.1f  %8.1f  %9.1f  %11d  %10.0f  %5s\n", elapsed.Round(time.Second), workers.Megabytes/float64(len(procs)),
		workers.Own/float64(len(procs)), parent.Megabytes, parent.Descriptors+workers.Descriptors, metrics["go_goroutines"], cores)
	*m = meter{elapsed, cpu}
	return nil
}

// timeWindows subscribes to the window messages. The returned function unsubscribes, and returns
// each window's latency from the arrival of its last frame to the subscriber.
func (r *rig) timeWindows(ctx context.Context) func() []time.Duration {
	ctx, stop := context.WithCancel(ctx)
	var latencies []time.Duration
	var watching sync.WaitGroup
	watching.Go(func() {
		options := subscribe.Options{Options: link.Options{URL: r.natsAddress}, Subject: message.WindowSubjects(message.DefaultPrefix)}
		// It fails only on a refused login, and this server has none.
		_ = subscribe.Watch(ctx, options, func(m subscribe.Received) error {
			latencies = append(latencies, time.Since(m.Time))
			return nil
		})
	})
	return func() []time.Duration {
		stop()
		watching.Wait()
		return latencies
	}
}

// stored reads the whole stream of events.
func (r *rig) stored(ctx context.Context) ([]*message.Message, error) {
	conn, err := r.nats.Dialer().Dial()
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	js, err := conn.JetStream()
	if err != nil {
		return nil, err
	}
	stream, err := link.FindStream(ctx, js, message.DefaultPrefix)
	if err != nil {
		return nil, err
	}
	all := make([]*message.Message, stream.CachedInfo().State.LastSeq)
	for i := range all {
		raw, err := stream.GetMsg(ctx, uint64(i+1))
		if err == nil {
			all[i], err = message.Decode(raw.Data)
		}
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// printFaults prints each fault's times, and reports whether any exceeded its limit.
func printFaults(faults []*fault) (late bool) {
	if len(faults) > 0 {
		fmt.Println("\nfault                   times  worst s to notice  worst s to recover")
	}
	for _, f := range faults {
		fmt.Printf("%-22s  %5d  %17.1f  %18.1f\n", f.name, f.count, f.noticed.Seconds(), f.recovered.Seconds())
		late = late || !f.unlimited && (f.noticed > noticeLimit || f.recovered > recoveryLimit)
	}
	return late
}

func printLatencies(latencies []time.Duration) {
	if len(latencies) == 0 {
		fmt.Println("windows: none arrived")
		return
	}
	slices.Sort(latencies)
	at := func(share float64) int64 { return latencies[int(share*float64(len(latencies)-1))].Milliseconds() }
	prompt, _ := slices.BinarySearch(latencies, 100*time.Millisecond)
	fmt.Printf("windows: %d; from the last frame's arrival to a subscriber, median %d ms, 99%% %d ms, worst %d ms; %.2f%% within 100 ms\n",
		len(latencies), at(0.5), at(0.99), at(1), 100*float64(prompt)/float64(len(latencies)))
}
