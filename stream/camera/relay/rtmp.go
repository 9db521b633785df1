package relay

import (
	"cmp"
	"errors"
	"strings"
)

// rtmpLoginBytes is the longest user, and the longest password, that FFmpeg keeps whole.
const rtmpLoginBytes = 49

// checkRTMP refuses a login that FFmpeg would send wrongly. It decodes none, so a
// login cannot hold what must be encoded in a URL.
func (a *Address) checkRTMP() error {
	if len(a.User) > rtmpLoginBytes || len(a.Password) > rtmpLoginBytes || strings.ContainsAny(a.User+a.Password, "/?# \t\r\n\x00") || strings.Contains(a.User, ":") {
		return errors.New("over RTMP, a user and a password can have at most 49 bytes each, and no space, /, ? or #; change the password, or use the camera's RTSP address")
	}
	return nil
}

// openRTMP leaves connecting to FFmpeg.
func (r *Relay) openRTMP() {
	a := r.address
	r.URL, r.Options = a.Plain, map[string]string{"protocol_whitelist": "rtmp,tcp", "rtmp_live": "live", "rtmp_buffer": "0"}
	if a.HasLogin {
		r.URL = strings.Replace(a.Plain, "://", "://"+a.User+":"+a.Password+"@", 1)
	}
	r.answered.Store(true)
	r.sending.Store(true)
}

// Unopened returns the cause for which FFmpeg failed, with this error, to open the relay's URL.
func (r *Relay) Unopened(err error) error {
	a := r.address
	if cause := r.Err(); cause != nil || a.URL.Scheme != "rtmp" || !a.HasLogin && !a.loginInParameters() {
		return cmp.Or(cause, err)
	}
	// An RTMP server hangs up on a wrong password. So one that can be reached may have refused it.
	conn, err := r.dial(r.ctx, a.URL)
	if err != nil {
		return err
	}
	_ = conn.Close()
	return refusal("the camera refused the login, or has no such stream")
}
