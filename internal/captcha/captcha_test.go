package captcha

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image/png"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/seal"
)

var (
	oldKey, newKey = seal.NewKey([]byte("old secret")), seal.NewKey([]byte("new secret"))

	maker       = New(seal.Keys{oldKey})
	pictureSale = saleOf(1, sale.CaptchaImage)
	workSale    = saleOf(1, sale.CaptchaPow)
)

func saleOf(uid int64, kind sale.Captcha) *sale.Sale {
	return &sale.Sale{ID: "drop", UID: uid, Terms: sale.Terms{Captcha: kind}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errOf[T any](_ T, err error) error { return err }

func wantRefusal(t *testing.T, what string, err error) {
	t.Helper()
	if sale.CodeOf(err) != sale.CaptchaFailed {
		t.Errorf("%s: got %v, want captcha_failed", what, err)
	}
}

func TestRightAndWrongAnswersAreOneAttempt(t *testing.T) {
	for _, s := range []*sale.Sale{pictureSale, workSale} {
		c := must(maker.Draw(s, "ann", true))
		answer := Solve(c)
		right := must(maker.Check(s, "ann", c.ID, answer))
		if !right.Passed || right.ID == "" || !right.ExpiresAt.Equal(c.ExpiresAt) {
			t.Errorf("%s: the right answer gave %+v", s.Captcha, right)
		}
		for _, wrong := range []string{"", answer + "0", answer[1:], "\xff"} {
			if got := must(maker.Check(s, "ann", c.ID, wrong)); got.Passed || got.ID != right.ID {
				t.Errorf("%s: the wrong answer %q gave %+v", s.Captcha, wrong, got)
			}
		}
		if next := must(maker.Check(s, "ann", must(maker.Draw(s, "ann", false)).ID, "")); next.ID == right.ID {
			t.Errorf("%s: two challenges share an attempt", s.Captcha)
		}
	}
}

func TestAnswersAsPeopleTypeThem(t *testing.T) {
	c := must(maker.Draw(pictureSale, "ann", true))
	wide := strings.Map(func(r rune) rune { return r - '0' + '０' }, c.Answer)
	for _, typed := range []string{" " + c.Answer + "\n", c.Answer[:3] + " " + c.Answer[3:], wide, wide + "\u3000"} {
		if !must(maker.Check(pictureSale, "ann", c.ID, typed)).Passed {
			t.Errorf("%q does not pass for %s", typed, c.Answer)
		}
	}
}

func TestAChallengeIsGoodForOneThing(t *testing.T) {
	id := must(maker.Draw(pictureSale, "ann", false)).ID
	work, device := must(maker.Draw(workSale, "ann", false)), must(maker.DrawDevice())
	for what, err := range map[string]error{
		"another shopper":         errOf(maker.Check(pictureSale, "bob", id, "")),
		"another sale":            errOf(maker.Check(saleOf(2, sale.CaptchaImage), "ann", id, "")),
		"another kind":            errOf(maker.Check(workSale, "ann", id, "")),
		"another secret":          errOf(New(seal.Keys{newKey}).Check(pictureSale, "ann", id, "")),
		"a device's, in a sale":   errOf(maker.Check(workSale, "", device.ID, "")),
		"a sale's, for a device":  errOf(maker.CheckDevice(work.ID, Solve(work))),
		"another shopper's audio": errOf(maker.Audio(pictureSale, "bob", id, "en")),
		"a proof of work's audio": errOf(maker.Audio(workSale, "ann", work.ID, "en")),
	} {
		wantRefusal(t, what, err)
	}
}

func TestAnIDHasOneSpelling(t *testing.T) {
	id := must(maker.Draw(pictureSale, "ann", false)).ID
	others := []string{"", id + "=", id + "\n", id + "AAAA", id[:len(id)-4], id[:len(id)-4] + "\n\n\n\n"}
	for i := range id {
		for b := range 256 {
			if byte(b) != id[i] {
				others = append(others, id[:i]+string([]byte{byte(b)})+id[i+1:])
			}
		}
	}
	for _, other := range others {
		wantRefusal(t, other, errOf(maker.Check(pictureSale, "ann", other, "")))
	}
}

func TestAChallengeLastsFiveMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := must(maker.Draw(pictureSale, "ann", true))
		time.Sleep(5*time.Minute - time.Millisecond)
		if !must(maker.Check(pictureSale, "ann", c.ID, c.Answer)).Passed {
			t.Error("failed before its expiry")
		}
		time.Sleep(time.Millisecond)
		wantRefusal(t, "expired", errOf(maker.Check(pictureSale, "ann", c.ID, c.Answer)))
	})
}

func TestAChallengeSurvivesRotation(t *testing.T) {
	c := must(maker.Draw(pictureSale, "ann", true))
	before := must(maker.Check(pictureSale, "ann", c.ID, c.Answer))
	if after := must(New(seal.Keys{newKey, oldKey}).Check(pictureSale, "ann", c.ID, c.Answer)); after != before {
		t.Errorf("got %+v, want %+v", after, before)
	}
}

func TestJSONHoldsOnlyWhatTheKindNeeds(t *testing.T) {
	for kind, want := range map[sale.Captcha]string{
		sale.CaptchaNone:  "kind",
		sale.CaptchaImage: "expires_at id image kind",
		sale.CaptchaPow:   "algorithm challenge expires_at id kind maxNumber salt signature",
	} {
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(must(json.Marshal(must(maker.Draw(saleOf(1, kind), "ann", false)))), &fields); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(slices.Sorted(maps.Keys(fields)), " "); got != want {
			t.Errorf("%s: got %q, want %q", kind, got, want)
		}
	}
}

func TestNoCaptchaNeedsNoAnswer(t *testing.T) {
	if got := must(maker.Check(saleOf(1, sale.CaptchaNone), "ann", "", "")); got != (Attempt{Passed: true}) {
		t.Errorf("got %+v", got)
	}
}

// The library panics if its digits do not fit the picture, and where they stand is random.
func TestPicturesAreOpaquePNGsOfSixDigits(t *testing.T) {
	for range 50 {
		c := must(maker.Draw(pictureSale, "ann", true))
		file := must(base64.StdEncoding.DecodeString(strings.TrimPrefix(c.Image, "data:image/png;base64,")))
		picture, ok := must(png.Decode(bytes.NewReader(file))).(interface{ Opaque() bool })
		if !ok || !picture.Opaque() || len(c.Answer) != 6 {
			t.Fatalf("the picture of %q is not opaque, or not of six digits", c.Answer)
		}
	}
}

func TestAudioIsTheSameEachTime(t *testing.T) {
	id := must(maker.Draw(pictureSale, "ann", false)).ID
	speak := func(lang string) []byte { return must(maker.Audio(pictureSale, "ann", id, lang)) }
	english, chinese := speak("en"), speak("zh")
	if string(english[:4]) != "RIFF" || string(english[8:12]) != "WAVE" || bytes.Equal(english, chinese) {
		t.Error("want a WAV file for each language")
	}
	if !bytes.Equal(english, speak("ru")) || !bytes.Equal(chinese, speak("ZH-cn")) {
		t.Error("a challenge has more than two recordings")
	}
}

func TestWorkCanBeDoneFromItsJSON(t *testing.T) {
	var c Challenge
	if err := json.Unmarshal(must(json.Marshal(must(maker.Draw(workSale, "ann", false)))), &c); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprintf("%x", sha256.Sum256([]byte(c.Salt+Solve(c)))); got != c.Challenge {
		t.Errorf("salt + number hashes to %s, want %s", got, c.Challenge)
	}
}

func TestOneSolutionEarnsOneDevice(t *testing.T) {
	c, other := must(maker.DrawDevice()), must(maker.DrawDevice())
	answer := Solve(c)
	device := must(maker.CheckDevice(c.ID, answer))
	if again := must(New(seal.Keys{newKey, oldKey}).CheckDevice(c.ID, " "+answer)); again != device {
		t.Errorf("one solution gave %s and %s", device, again)
	}
	if must(maker.CheckDevice(other.ID, Solve(other))) == device {
		t.Error("two solutions gave one device")
	}
	wantRefusal(t, "a wrong answer", errOf(maker.CheckDevice(c.ID, answer+"1")))
}

func FuzzOnlyTheRightAnswerPasses(f *testing.F) {
	// A challenge is random and expires, so the input is a change to a fresh one.
	f.Add(uint8(0), "", "")
	f.Add(uint8(4), "\r\n\r\n", " ０")
	f.Fuzz(func(t *testing.T, cut uint8, tail, extra string) {
		p := maker.newPuzzle(scopeOf(pictureSale, "ann"))
		id := p.id[:max(0, len(p.id)-int(cut))] + tail
		attempt, err := maker.Check(pictureSale, "ann", id, p.digits()+extra)
		if genuine := id == p.id; genuine != (err == nil) || attempt.Passed != (genuine && strings.TrimSpace(extra) == "") {
			t.Errorf("%q for %q: got %+v, %v", id, p.id, attempt, err)
		}
	})
}
