package seal

import (
	"strings"
	"testing"
)

var oldKey, newKey = NewKey([]byte("old secret")), NewKey([]byte("new secret"))

func TestParseKeys(t *testing.T) {
	const first, second = "the first secret", "the second secret"
	keys, err := ParseKeys(first + " , " + second)
	if err != nil || len(keys) != 2 {
		t.Fatalf("got %d keys, %v", len(keys), err)
	}
	if keys.Sum("p") != NewKey([]byte(first)).Sum("p") || keys[1].Sum("p") != NewKey([]byte(second)).Sum("p") {
		t.Error("want the secrets in order, without their spaces")
	}
	for _, list := range []string{"", "tiny", first + ",", first + ",tiny"} {
		if _, err := ParseKeys(list); err == nil || !strings.Contains(err.Error(), "SLUICE_SECRET") ||
			strings.Contains(err.Error(), first) || strings.Contains(err.Error(), "tiny") {
			t.Errorf("%q: got %v, want the setting's name and none of its value", list, err)
		}
	}
}

func TestNoTwoListsSignAlike(t *testing.T) {
	seen := map[[32]byte][]string{}
	for _, list := range [][]string{{"p"}, {"q"}, {"p", ""}, {"p", "", ""}, {"p", "ab"}, {"p", "a", "b"}, {"p", "ab", ""}, {"pa", "b"}, {"p", "a\x01b"}} {
		sum := oldKey.Sum(list[0], list[1:]...)
		if other, ok := seen[sum]; ok {
			t.Errorf("%q signs like %q", list, other)
		}
		seen[sum] = list
	}
}

func TestSignerFindsTheKey(t *testing.T) {
	keys, sum := Keys{newKey, oldKey}, oldKey.Sum("p", "a")
	if keys.Signer(sum[:macBytes], "p", "a") != oldKey {
		t.Error("the older key does not verify")
	}
	if keys.Signer(sum[:macBytes], "p", "b") != nil || keys.Signer(nil, "p", "a") != nil {
		t.Error("other parts, or an empty MAC, verify")
	}
}

func TestPseudonymsDifferBySaltKindAndValue(t *testing.T) {
	name := Pseudonym(oldKey, "device", "a")
	if name != Pseudonym(oldKey, "device", "a") {
		t.Error("one value has two pseudonyms")
	}
	for i, other := range []string{Pseudonym(newKey, "device", "a"), Pseudonym(oldKey, "address", "a"), Pseudonym(oldKey, "device", "b")} {
		if other == name {
			t.Errorf("case %d has the same pseudonym", i)
		}
	}
}
