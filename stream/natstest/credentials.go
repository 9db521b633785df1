package natstest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nkeys"

	"github.com/kinetrace/kinetrace/stream/link"
)

// File writes data to a temporary file and returns its path.
func File(t testing.TB, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	Must(t, os.WriteFile(path, data, 0o600))
	return path
}

// Key is a new NKey.
type Key struct {
	Pair   nkeys.KeyPair
	Public string
	Seed   []byte
}

// NewKey returns a key of a user, an account or an operator.
func NewKey(t testing.TB, kind nkeys.PrefixByte) (key Key) {
	t.Helper()
	var err error
	key.Pair, err = nkeys.CreatePair(kind)
	Must(t, err)
	key.Public, err = key.Pair.PublicKey()
	Must(t, err)
	key.Seed, err = key.Pair.Seed()
	Must(t, err)
	return key
}

// Certificate returns a self-signed certificate for 127.0.0.1, which serves a
// server, a client and their authority.
func Certificate(t testing.TB) link.TLS {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	Must(t, err)
	template := &x509.Certificate{
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	Must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	Must(t, err)
	certFile := File(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
	return link.TLS{CAFile: certFile, CertFile: certFile, KeyFile: File(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))}
}
