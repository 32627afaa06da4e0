package identity

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const home, neighbour, away = "[2001:db8::1]:1", "[2001:db8::2]:1", "203.0.113.9:1"

// visit returns the device of a client without a device claim, and the cookies that it was given.
func visit(v *Verifier, peer string, cookies ...*http.Cookie) (string, []*http.Cookie) {
	w, r := httptest.NewRecorder(), from(peer)
	for _, cookie := range cookies {
		r.AddCookie(cookie)
	}
	return v.Device(w, r, Login{}), w.Result().Cookies()
}

func ownCookie(v *Verifier, r *http.Request) *http.Cookie {
	w := httptest.NewRecorder()
	v.SetDevice(w, r, "own-1")
	return w.Result().Cookies()[0]
}

func TestDroppingTheCookieGainsNothing(t *testing.T) {
	v := verifier(t, Config{Guests: true})
	device, cookies := visit(v, home)
	if again := v.Device(nil, from(neighbour), Login{}); again != device || !Shared(device) {
		t.Errorf("one network has the devices %s and %s", device, again)
	}
	if other, _ := visit(v, away); other == device {
		t.Error("two networks share a device")
	}
	if moved, set := visit(v, away, cookies...); moved != device || len(set) > 0 {
		t.Errorf("with its cookie, %s became %s and was given %v", device, moved, set)
	}
}

func TestTheClaimComesBeforeTheCookie(t *testing.T) {
	v, r := verifier(t, Config{Guests: true}), from(home)
	r.AddCookie(ownCookie(v, r))
	if got := v.Device(nil, r, Login{Device: "phone"}); got != "phone" {
		t.Errorf("got %s", got)
	}
}

func TestAForgedCookieCountsAsNone(t *testing.T) {
	v := verifier(t, Config{Guests: true})
	good := ownCookie(v, from(home))
	mac, _, _ := strings.Cut(good.Value, ".")
	for _, value := range []string{"", "own-1", ".own-1", mac + ".own-2", mac[:4] + ".own-1", strings.Repeat(mac, 4) + ".own-1"} {
		forged := &http.Cookie{Name: good.Name, Value: value}
		if got, _ := visit(v, home, forged); !Shared(got) {
			t.Errorf("%q gave %s", value, got)
		}
		if got, _ := visit(v, home, forged, good); got != "own-1" {
			t.Errorf("%q hid the good cookie", value)
		}
	}
}

func TestDevicesSurviveRotation(t *testing.T) {
	cfg := Config{Guests: true}
	before, during, after := verifier(t, cfg, oldKey), verifier(t, cfg, newKey, oldKey), verifier(t, cfg, newKey)
	if before.Device(nil, from(home), Login{}) != after.Device(nil, from(home), Login{}) {
		t.Error("a new secret changed a network's device")
	}
	_, renewed := visit(during, home, ownCookie(before, from(home)))
	if got, _ := visit(after, home, renewed...); got != "own-1" {
		t.Errorf("got %s", got)
	}
}

func TestTheCookieFitsTheScheme(t *testing.T) {
	v, proxied := verifier(t, Config{Guests: true}), from(home)
	proxied.Header.Set("X-Forwarded-Proto", "https")
	const secure = "HttpOnly; Secure; SameSite=None; Partitioned"
	for r, want := range map[*http.Request]string{
		from(home): "HttpOnly; SameSite=Lax", proxied: secure, httptest.NewRequest(http.MethodGet, "https://shop.example/", nil): secure,
	} {
		if got := ownCookie(v, r).Raw; !strings.HasSuffix(got, "; Path=/; Max-Age=34560000; "+want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzOnlyASignedCookieNamesADevice(f *testing.F) {
	v := verifier(f, Config{Guests: true})
	own := ownCookie(v, from(home))
	f.Add(own.Name + "=" + own.Value)
	f.Add(own.Name + "=.; " + own.Name + `="` + own.Value + `2"`)
	network, _ := visit(v, home)
	f.Fuzz(func(t *testing.T, cookies string) {
		r := from(home)
		r.Header.Set("Cookie", cookies)
		if got := v.Device(nil, r, Login{}); got != network && (got != "own-1" || !strings.Contains(cookies, own.Value)) {
			t.Errorf("got %q", got)
		}
	})
}
