package fleet

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/kinetrace/kinetrace/stream/camera"
)

const (
	cameraListPrefix = "cameras-"
	// keyRounds of PBKDF2-HMAC-SHA256 slow the guessing of a key that a person made up.
	keyRounds = 600_000
)

// ErrWrongKey means that the cameras were stored with another key, or altered since.
var ErrWrongKey = errors.New("the fleet's cameras were stored with another key")

// cameraList is the fleet's cameras as they are stored, sorted by name.
type cameraList []listedCamera

// listedCamera is one camera. Anyone who may read the store sees its name and bundle.
type listedCamera struct {
	Name string `json:"name"`
	// Bundle is an id, or empty for the fleet's bundle.
	Bundle string `json:"bundle,omitempty"`
	// Sealed is a sealedCamera as JSON, under AES-256-GCM with Name as added data.
	Sealed []byte `json:"sealed"`
}

// sealedCamera is the part of a camera that is stored encrypted. Any part of an address may be a secret.
type sealedCamera struct {
	Address string `json:"address"`
	camera.Settings
}

// seal locks and opens listed cameras.
type seal struct{ cipher.AEAD }

func newSeal(s Settings) (seal, error) {
	if s.Key == "" {
		return seal{}, fmt.Errorf("a fleet needs a key, with which its cameras' passwords are stored: set fleet.key in the config, or %s, to the same secret everywhere", KeyVariable)
	}
	key, err := pbkdf2.Key(sha256.New, s.Key, []byte("kinetrace fleet "+s.Name), keyRounds, 32)
	if err != nil {
		return seal{}, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return seal{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return seal{aead}, err
}

func (s seal) lock(c camera.Camera, bundleID string) (listedCamera, error) {
	plain, err := json.Marshal(sealedCamera{c.Address, c.Settings})
	return listedCamera{c.Name, bundleID, s.Seal(nil, nil, plain, []byte(c.Name))}, err
}

// open returns a camera without its bundle.
func (s seal) open(l listedCamera) (camera.Camera, error) {
	plain, err := s.Open(nil, nil, l.Sealed, []byte(l.Name))
	if err != nil {
		return camera.Camera{}, ErrWrongKey
	}
	var c sealedCamera
	err = json.Unmarshal(plain, &c)
	return camera.Camera{Source: camera.Source{Name: l.Name, Kind: camera.URL, Address: c.Address}, Settings: c.Settings}, err
}

// getCameraList returns the list of that name, or an empty one for "".
func (s store) getCameraList(ctx context.Context, name string) (r cameraList, err error) {
	if name == "" {
		return nil, nil
	}
	data, err := s.get(ctx, name)
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil {
		return nil, fmt.Errorf("the list of cameras: %w", err)
	}
	return r, nil
}
