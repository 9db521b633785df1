package message_test

import (
	"encoding/json"
	"math"
	"net/url"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

var noon = time.Date(2030, 1, 31, 13, 0, 0, 0, time.FixedZone("", 3600))

// full has every field set, whether or not it applies to kind.
func full(kind message.Type, seq int) message.Message {
	return message.Message{
		Type: kind, Camera: "front door", Offset: 1.23456, Time: noon.Add(1234567 * time.Microsecond),
		Label: "waving", Confidence: 0.987654, Box: message.Box{-1e-9, 0.25, 1. / 3, 0.5}, Bundle: "b1", Zone: "porch", Actor: 2,
		Scores: message.Scores{"waving": 0.987654, "walking": 0.012346},
		ID:     "E1", Seq: seq, Since: 0.4, SinceTime: noon, Reason: message.Shutdown,
		State: message.Online, Detail: "why", FPS: 24.99999, Lag: 0.04, Dropped: 3, Drift: &message.Drift{QuantizerError: 1.1},
	}
}

func TestEachTypeHasExactlyItsFields(t *testing.T) {
	const (
		common = `"camera":"front door","offset":1.235,"time":"2030-01-31T12:00:01.234Z",`
		label  = `"label":"waving","confidence":0.9877,"box":[0,0.25,0.3333,0.5],"bundle":"b1","zone":"porch","actor":2,`
		since  = `"since":0.4,"since_time":"2030-01-31T12:00:00.000Z"`
		zeros  = `"camera":"c","offset":0,"time":"2030-01-31T12:00:00.000Z",`
	)
	for _, c := range []struct {
		message message.Message
		want    string
	}{
		{full(message.Window, 0), common + label + `"scores":{"walking":0.0123,"waving":0.9877}`},
		{full(message.Start, 0), common + label + `"id":"E1","seq":0,` + since},
		{full(message.Update, 1), common + label + `"id":"E1","seq":1,` + since},
		{full(message.End, 2), common + label + `"id":"E1","seq":2,` + since + `,"reason":"shutdown"`},
		{full(message.Status, 0), common + `"state":"online","detail":"why","fps":25,"lag":0.04,"dropped":3,"drift":{"quantizer_error":1.1,"unknown_share":0}`},
		{message.Message{Type: message.Status, Camera: "c", Time: noon, State: message.Connecting}, zeros + `"state":"connecting"`},
		{message.Message{Type: message.Window, Camera: "c", Time: noon, Label: message.Idle}, zeros + `"label":"idle","confidence":0,"box":[0,0,0,0],"bundle":""`},
		{
			message.Message{Type: message.Start, Camera: "c", Time: noon, Label: "a", ID: "E1", SinceTime: noon},
			zeros + `"label":"a","confidence":0,"box":[0,0,0,0],"bundle":"","id":"E1","seq":0,"since":0,"since_time":"2030-01-31T12:00:00.000Z"`,
		},
	} {
		got, err := json.Marshal(c.message)
		natstest.Must(t, err)
		if want := `{"schema":1,"type":"` + string(c.message.Type) + `",` + c.want + "}"; string(got) != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		natstest.Must(t, natstest.Validate(got))
		decoded, err := message.Decode(got)
		natstest.Must(t, err)
		if again, _ := json.Marshal(decoded); string(again) != string(got) {
			t.Errorf("decoding changed\n%s to\n%s", got, again)
		}
	}
}

func TestSchemaRefusesBrokenBodies(t *testing.T) {
	body, err := json.Marshal(full(message.End, 2))
	natstest.Must(t, err)
	for _, change := range [][2]string{
		{`,"reason":"shutdown"`, ``}, {`"seq":2,`, ``}, {`"schema":1`, `"schema":2`}, {`"end"`, `"start"`},
		{`0.9877`, `1.5`}, {`[0,`, `[`}, {`"waving"`, `"idle"`}, {`T12:00:01`, ` noon`},
	} {
		if broken := strings.Replace(string(body), change[0], change[1], 1); natstest.Validate([]byte(broken)) == nil {
			t.Errorf("accepted %s", broken)
		}
	}
}

func TestSchemaDescribesEveryField(t *testing.T) {
	var schema struct {
		Properties map[string]json.RawMessage `json:"properties"`
	}
	natstest.Must(t, json.Unmarshal([]byte(message.JSONSchema), &schema))
	for _, field := range reflect.VisibleFields(reflect.TypeFor[message.Message]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !field.Anonymous && schema.Properties[name] == nil {
			t.Errorf("schema.json lacks %s", field.Name)
		}
	}
}

func TestUnusableValuesAndBodiesAreErrors(t *testing.T) {
	for _, m := range []message.Message{{Type: "other"}, {Type: message.Window, Confidence: math.NaN()}, {Type: message.Status, Lag: math.Inf(1)}} {
		if body, err := json.Marshal(m); err == nil {
			t.Errorf("encoded %s", body)
		}
	}
	for _, body := range []string{``, `hello`, `{}`, `{"schema":2}`} {
		if _, err := message.Decode([]byte(body)); err == nil {
			t.Errorf("decoded %q", body)
		}
	}
}

func TestSubjects(t *testing.T) {
	for kind, want := range map[message.Type]string{
		message.Window: "site.a.front%20door.window.waving",
		message.Update: "site.a.front%20door.event.waving",
		message.Status: "site.a.front%20door.status",
	} {
		if m := full(kind, 1); m.Subject("site.a") != want {
			t.Errorf("got %s, want %s", m.Subject("site.a"), want)
		}
	}
}

func TestAnyNameIsOnePlainTokenThatDecodesToIt(t *testing.T) {
	plain, key := regexp.MustCompile(`^([\w-]|%[0-9A-F]{2})+$`), regexp.MustCompile(`^[\w=-]+$`)
	rapid.Check(t, func(t *rapid.T) {
		name := string(rapid.SliceOfN(rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte(".*>%= 2E"))), 1, 20).Draw(t, "name"))
		token := message.Token(name)
		if decoded, err := url.PathUnescape(token); err != nil || decoded != name || !plain.MatchString(token) {
			t.Fatalf("token %q", token)
		}
		if got := message.StateKey(name); !key.MatchString(got) || strings.ReplaceAll(got, "=", "%") != token {
			t.Fatalf("key %q", got)
		}
	})
}

func TestCheckNamesWhatIsMissing(t *testing.T) {
	for want, m := range map[string]message.Message{
		"camera":       {Type: message.Status, State: message.Online},
		"state":        {Type: message.Status, Camera: "c"},
		"limit is 255": {Type: message.Window, Camera: "c", Label: strings.Repeat("é", 128)},
		"id":           {Type: message.Start, Camera: "c", Label: "a", ID: "two words"},
		"reason":       {Type: message.End, Camera: "c", Label: "a", ID: message.NewID()},
	} {
		if err := m.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}

func TestPrefixIsPlainTokens(t *testing.T) {
	for prefix, valid := range map[string]bool{"actions": true, "site-1.a_b": true, "": false, "a.": false, "a.*": false, ">": false, "a b": false, "$JS": false} {
		if err := message.CheckPrefix(prefix); (err == nil) != valid {
			t.Errorf("%q: %v", prefix, err)
		}
	}
}
