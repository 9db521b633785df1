package logs

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestRepeatedLinesAreLimitedAndCountedForEachCamera(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		log := New(&out, Options{Format: "json", Level: "warn"})
		log.Info("quiet")
		for range burst + 7 {
			log.With("camera", "door").Warn("offline")
		}
		log.Warn("offline", "camera", "hall")
		time.Sleep(interval + time.Second)
		log.Warn("offline", "camera", "door")
		text := out.String()
		if strings.Count(text, "\n") != burst+2 || !strings.Contains(text, `"hall"`) || !strings.HasSuffix(text, `"suppressed":7}`+"\n") {
			t.Errorf("the log is:\n%s", text)
		}
	})
}
