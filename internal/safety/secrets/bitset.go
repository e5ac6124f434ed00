package secrets

const setBits = 17

// A bitSet holds short runs of bytes by their hash. It may claim one that it
// lacks, but never misses one.
type bitSet [1 << setBits / 64]uint64

// gramOf packs up to eight bytes into a number.
func gramOf(bytes string) (gram uint64) {
	for i := range len(bytes) {
		gram = gram<<8 | uint64(bytes[i])
	}
	return gram
}

// bitOf is Fibonacci hashing.
func bitOf(gram uint64) uint64 { return gram * 0x9E3779B97F4A7C15 >> (64 - setBits) }

func (s *bitSet) add(gram uint64) {
	bit := bitOf(gram)
	s[bit/64] |= 1 << (bit % 64)
}

func (s *bitSet) addAll(other *bitSet) {
	for i := range s {
		s[i] |= other[i]
	}
}

// next returns the first place from at on where the set may hold the next width bytes, or else len(text).
func (s *bitSet) next(text string, at, width int) int {
	if at+width > len(text) {
		return len(text)
	}
	gram, mask := gramOf(text[at:at+width-1]), uint64(1)<<(8*width)-1
	rest := text[at+width-1:]
	for i := range len(rest) {
		gram = gram<<8 | uint64(rest[i])
		if bit := bitOf(gram & mask); s[bit/64]&(1<<(bit%64)) != 0 {
			return at + i
		}
	}
	return len(text)
}
