package relay

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Trust says which certificate a camera may show. The zero value accepts one
// that the system's authorities have signed for the camera's name.
type Trust struct {
	// Authorities, in PEM, take the place of the system's. A certificate that is
	// itself among them is accepted under any name.
	Authorities string `json:"authorities,omitempty"`
	// Fingerprint is the SHA-256 of the one certificate that is accepted, as
	// [ParseFingerprint] gives it. Its name and dates are not checked.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// decoration matches what browsers and openssl print around a fingerprint's digits.
var decoration = regexp.MustCompile(`^\s*sha-?256( fingerprint)?[=:]?|[\s:]`)

// ParseFingerprint returns a SHA-256 fingerprint as 64 hexadecimal digits in lower case.
func ParseFingerprint(text string) (string, error) {
	digits := decoration.ReplaceAllString(strings.ToLower(text), "")
	if sum, err := hex.DecodeString(digits); err != nil || len(sum) != sha256.Size {
		return "", errors.New("it must be the certificate's SHA-256, of 64 hexadecimal digits; leave it out, and the camera's error prints it")
	}
	return digits, nil
}

// CheckAuthorities reports text that holds no certificate.
func CheckAuthorities(pem string) error {
	if !x509.NewCertPool().AppendCertsFromPEM([]byte(pem)) {
		return errors.New("it holds no certificate in PEM, which begins with -----BEGIN CERTIFICATE-----")
	}
	return nil
}

// config returns the TLS settings for a host. Cameras stay in use for a decade,
// so it allows the versions and the key exchange that Go leaves out by default.
func (t Trust) config(host string) *tls.Config {
	suites := []uint16{
		tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384, tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA,
	}
	for _, suite := range tls.CipherSuites() {
		suites = append(suites, suite.ID)
	}
	return &tls.Config{
		ServerName: host, MinVersion: tls.VersionTLS10, CipherSuites: suites,
		InsecureSkipVerify: true, // VerifyConnection takes the place of Go's own check
		VerifyConnection:   func(s tls.ConnectionState) error { return t.verify(host, s.PeerCertificates) },
	}
}

func (t Trust) verify(host string, chain []*x509.Certificate) error {
	shown := fmt.Sprintf("%x", sha256.Sum256(chain[0].Raw))
	if shown == t.Fingerprint {
		return nil
	}
	cause := "it is not the pinned one"
	if t.Fingerprint == "" {
		err := t.verifyChain(host, chain)
		invalid, _ := errors.AsType[x509.CertificateInvalidError](err)
		switch {
		case err == nil:
			return nil
		case errors.As(err, new(x509.HostnameError)):
			cause = "it is for another name"
		case invalid.Reason == x509.Expired:
			cause = "it has expired, or is not valid yet"
		default:
			cause = "no known authority has signed it"
		}
	}
	return failure("the camera's certificate is not trusted, since " + cause + ", so no login was sent. " +
		"If it is your camera's, set ca_file, or add this line to the camera in the config: fingerprint: " + shown)
}

func (t Trust) verifyChain(host string, chain []*x509.Certificate) error {
	options := x509.VerifyOptions{Intermediates: x509.NewCertPool()}
	for _, c := range chain[1:] {
		options.Intermediates.AddCert(c)
	}
	if t.Authorities != "" {
		options.Roots = x509.NewCertPool()
		options.Roots.AppendCertsFromPEM([]byte(t.Authorities))
	}
	verified, err := chain[0].Verify(options)
	// A chain of one is a certificate that was itself given as an authority.
	if err != nil || t.Authorities != "" && len(verified[0]) == 1 {
		return err
	}
	return chain[0].VerifyHostname(host)
}
