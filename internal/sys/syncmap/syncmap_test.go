package syncmap

import (
	"slices"
	"testing"
)

func TestAddRefusesATakenKeyAndAFullMap(t *testing.T) {
	m := Map[string, int]{Limit: 2}
	added := []bool{m.Add("a", 1), m.Add("a", 2), m.Add("b", 3), m.Add("c", 4)}
	if want := []bool{true, false, true, false}; !slices.Equal(added, want) {
		t.Fatalf("added %v, want %v", added, want)
	}
	if values := slices.Sorted(slices.Values(m.Values())); !slices.Equal(values, []int{1, 3}) {
		t.Errorf("it holds %v", values)
	}
}

func TestAValueIsTakenOnce(t *testing.T) {
	var m Map[string, int]
	m.Add("a", 1)
	if value, found := m.Take("a"); value != 1 || !found {
		t.Errorf("took %d, %v", value, found)
	}
	if _, found := m.Take("a"); found || m.Get("a") != 0 {
		t.Error("the value is still there")
	}
}
