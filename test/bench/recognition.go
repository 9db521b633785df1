package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/kinetrace/kinetrace/stream/message"
)

func (b *bench) recognizer(video string, env ...string) *exec.Cmd {
	args := []string{"run", "--json", video}
	if b.bundlePath != "" {
		args = append(args, "--bundle", b.bundlePath)
	}
	return command(env, "bin/recognizer", args...)
}

func (b *bench) recognition(videos []string) error {
	whole, parts := newTable(), newTable()
	fmt.Fprintln(whole, "video\tframes\tffmpeg\trecognizer\tratio\tMB\tplain Go over AVX2\tsame labels\tfirst label")
	fmt.Fprintln(parts, "\nvideo\tdecode\tscale\tflow and trajectories\tactors and zoom crops\twords and HMM\tevents and JSON\tanalysis")
	for i, video := range videos {
		looped := filepath.Join(b.dir, fmt.Sprint("looped", i, ".mkv"))
		if _, err := measure(ffmpeg("-stream_loop", "-1", "-i", video, "-t", fmt.Sprint(b.seconds), "-map", "0:v:0", "-c", "copy", looped)); err != nil {
			return err
		}
		// Alternate the commands, so that a change in the machine's load affects them all equally.
		var floor, ours, plain cost
		for round := range b.rounds {
			for _, run := range []struct {
				best    *cost
				command *exec.Cmd
			}{{&floor, ffmpeg("-threads", "1", "-i", looped, "-f", "null", "-")}, {&ours, b.recognizer(looped)}, {&plain, b.recognizer(looped, "GODEBUG=cpu.avx2=off")}} {
				if round > 0 && run.best == &plain {
					continue
				}
				c, err := measure(run.command)
				if err != nil {
					return err
				}
				if round == 0 || c.cpu < run.best.cpu {
					*run.best = c
				}
			}
		}
		s, err := b.stages(looped)
		if err != nil {
			return err
		}
		first, err := firstLabel(b.recognizer(video))
		if err != nil {
			return err
		}
		ms := func(d time.Duration) string { return fmt.Sprintf("%.3f", 1000*d.Seconds()/float64(s.frames)) }
		name := filepath.Base(video)
		fmt.Fprintf(whole, "%s\t%d\t%s\t%s\t%.2fx\t%.0f\t%.2fx\t%.1f%%\t%.2f s\n", name, s.frames, ms(floor.cpu), ms(ours.cpu),
			ours.cpu.Seconds()/floor.cpu.Seconds(), ours.megabytes, plain.cpu.Seconds()/ours.cpu.Seconds(), 100*agreement(ours.stdout, plain.stdout), first.Seconds())
		fmt.Fprintf(parts, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", name, ms(s.decode), ms(s.scale), ms(s.track),
			ms(max(0, s.observe-s.scale-s.track)), ms(s.scorer), ms(s.report), ms(s.observe+s.scorer+s.report))
	}
	_ = whole.Flush() // the same error would come again
	return parts.Flush()
}

// agreement is the share of one run's windows for which the other has the same label at the same offset.
func agreement(first, second []byte) float64 {
	type window struct {
		offset float64
		label  string
	}
	balance, windows := map[window]int{}, 0
	for sign, output := range map[int][]byte{1: first, -1: second} {
		for line := range bytes.Lines(output) {
			if m, err := message.Decode(line); err == nil && m.Type == message.Window {
				balance[window{m.Offset, m.Label}] += sign
				windows += max(sign, 0)
			}
		}
	}
	differing := 0
	for _, n := range balance {
		differing += max(n, 0)
	}
	return 1 - float64(differing)/float64(max(windows, 1))
}

// firstLabel is the time from a run's start to its first window.
func firstLabel(c *exec.Cmd) (time.Duration, error) {
	stdout, err := c.StdoutPipe()
	if err != nil {
		return 0, err
	}
	started, took := time.Now(), time.Duration(0)
	if err := c.Start(); err != nil {
		return 0, err
	}
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if m, err := message.Decode(lines.Bytes()); took == 0 && err == nil && m.Type == message.Window {
			took = time.Since(started)
		}
	}
	return took, c.Wait()
}
