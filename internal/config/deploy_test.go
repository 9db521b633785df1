package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/kinetrace/kinetrace/stream/natstest"
)

const aSecret = "0123456789abcdef"

func TestTheConfigOfTheComposeFileLoads(t *testing.T) {
	text, err := os.ReadFile("../../deploy/compose/cameras.yaml")
	natstest.Must(t, err)
	for _, name := range []string{"DOOR_PASSWORD", "NATS_TOKEN", "WEB_TOKEN"} {
		t.Setenv(name, aSecret)
	}
	if r, cameras, err := camerasOf(t.TempDir(), string(text)); err != nil || len(cameras) != 1 || r.NATS.Token != aSecret || r.Web.Token != aSecret {
		t.Errorf("got %d cameras, and %v", len(cameras), err)
	}
}

func TestTheConfigOfTheKubernetesManifestLoads(t *testing.T) {
	text, err := os.ReadFile("../../deploy/kubernetes.yaml")
	natstest.Must(t, err)
	var configMap struct{ Data map[string]string }
	natstest.Must(t, yaml.Unmarshal(text, &configMap))
	dir := t.TempDir()
	for _, name := range []string{"fleet-key", "nats-token"} {
		natstest.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(aSecret), 0o600))
	}
	t.Setenv("POD_NAME", "kinetrace-0")
	r, _, err := camerasOf(dir, strings.ReplaceAll(configMap.Data["node.yaml"], "/run/secrets/kinetrace/", ""))
	if err != nil || r.Fleet.Node != "kinetrace-0" || r.Fleet.Key != aSecret || r.NATS.Token != aSecret {
		t.Errorf("it loads with %v", err)
	}
}
