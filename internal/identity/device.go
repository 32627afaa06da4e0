package identity

import (
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/sluice/sluice/internal/seal"
)

const (
	deviceCookie  = "sluice_device"
	cookieSeconds = 400 * 24 * 60 * 60 // the most that browsers allow
	macBytes      = 12
	networkPrefix = "net-"
)

// networkKey is no secret, so that no rotation frees a network from its limits and blocks. It need not be one:
// only the client is told its device, and the stores get it hashed again.
var networkKey = seal.NewKey([]byte("sluice"))

// Device returns the login's device claim, or else the device in the signed cookie. A client with neither
// gets the device of its network, so dropping the cookie gains it nothing. If w is not nil, Device sets
// the cookie where it is missing or signed with an older secret.
func (v *Verifier) Device(w http.ResponseWriter, r *http.Request, login Login) string {
	if login.Device != "" {
		return login.Device
	}
	device, signer := v.readCookie(r)
	if signer == nil {
		device = networkPrefix + seal.Pseudonym(networkKey, "network", Network(v.Address(r)))
	}
	if w != nil && signer != v.keys[0] {
		v.SetDevice(w, r, device)
	}
	return device
}

// Shared reports whether the device is a whole network's, and not a client's own.
func Shared(device string) bool { return strings.HasPrefix(device, networkPrefix) }

// SetDevice sets the signed cookie to a device that Sluice made.
func (v *Verifier) SetDevice(w http.ResponseWriter, r *http.Request, device string) {
	sum := v.keys.Sum("device", device)
	cookie := http.Cookie{
		Name: deviceCookie, Value: base64.RawURLEncoding.EncodeToString(sum[:macBytes]) + "." + device,
		Path: "/", MaxAge: cookieSeconds, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
	// The header is believed from anyone: a client that lies spoils only its own cookie.
	if r.TLS != nil || strings.HasPrefix(strings.ToLower(r.Header.Get("X-Forwarded-Proto")), "https") {
		// A shop's page on another site may send the cookie. Partitioned keeps any third site from replacing it.
		cookie.Secure, cookie.SameSite, cookie.Partitioned = true, http.SameSiteNoneMode, true
	}
	http.SetCookie(w, &cookie)
}

// readCookie looks at each cookie of the name, since a browser keeps partitioned and plain ones side by side.
func (v *Verifier) readCookie(r *http.Request) (device string, signer *seal.Key) {
	for _, cookie := range r.CookiesNamed(deviceCookie) {
		signature, device, _ := strings.Cut(cookie.Value, ".")
		if mac, err := base64.RawURLEncoding.DecodeString(signature); err == nil && len(mac) == macBytes {
			if signer := v.keys.Signer(mac, "device", device); signer != nil {
				return device, signer
			}
		}
	}
	return "", nil
}
