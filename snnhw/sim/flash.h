// A 25-series NOR flash in SPI mode 0, with the rules of the real part.
#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

// Asleep at first, as an iCE40 leaves it, and deaf for `wake_cycles` after it is woken.
//
// Programming only clears bits, and wraps within its page. Erasing sets a whole block. Both need a
// write enable, and take time, in which only the status is answered. Their bits change one by one
// in a random order, so `content` is at every moment what a power cut could leave.
struct Flash {
    enum { PROGRAM = 2, READ = 3, STATUS = 5, WRITE_ENABLE = 6, IDENTIFY = 0x9F, WAKE = 0xAB, ERASE = 0xD8 };
    static constexpr uint32_t PAGE = 256, BLOCK = 1 << 16, SIZE_BITS = 21, SIZE = 1 << SIZE_BITS;
    static constexpr size_t CYCLES_PER_FLIP = 16;

    std::vector<uint8_t> content;
    int64_t wake_cycles, awake_from = INT64_MAX, bits = 0;
    std::vector<uint8_t> heard;   // The bytes of this command.
    std::vector<uint32_t> flips;  // The addresses of the bits that have yet to change.
    std::minstd_rand random;
    uint8_t shifted = 0;
    bool last_clock = false, awake = false, idle = true, enabled = false, out = true;

    bool busy() const { return !flips.empty(); }

    bool step(int64_t cycle, bool select, bool clock, bool in) {
        if (busy() && cycle % CYCLES_PER_FLIP == 0) {
            content[flips.back() / 8] ^= 1 << flips.back() % 8;
            flips.pop_back();
        }
        if (!select) {
            if (bits && bits % 8 == 0) carry_out(cycle);
            heard.clear();
            bits = 0, awake = cycle >= awake_from, idle = !busy(), out = true;
        } else if (clock && !last_clock) {
            shifted = shifted << 1 | in;
            if (++bits % 8 == 0 && heard.size() < BLOCK) heard.push_back(shifted);
        } else if (!clock && last_clock && awake && bits >= 8) {
            out = answer(bits / 8) >> (7 - bits % 8) & 1;
        }
        last_clock = clock;
        return out;
    }

    uint32_t address() const { return (heard[1] << 16 | heard[2] << 8 | heard[3]) % SIZE; }

    uint8_t answer(int64_t position) const {
        const uint8_t identifier[] = {0xEF, 0x40, SIZE_BITS};
        if (heard[0] == STATUS) return enabled << 1 | busy();
        if (idle && heard[0] == IDENTIFY && position <= 3) return identifier[position - 1];
        if (idle && heard[0] == READ && position >= 4) return content[(address() + position - 4) % SIZE];
        return 0xFF;
    }

    void carry_out(int64_t cycle) {
        uint8_t command = heard[0];
        if (command == WAKE && !awake) awake_from = cycle + wake_cycles;
        if (!awake || !idle) return;
        if (command == WRITE_ENABLE && heard.size() == 1) enabled = true;
        if (enabled && command == ERASE && heard.size() == 4) {
            change(address() / BLOCK * BLOCK, std::vector<uint8_t>(BLOCK, 0xFF));
        } else if (enabled && command == PROGRAM && heard.size() > 4) {
            uint32_t start = address() / PAGE * PAGE;
            std::vector<uint8_t> page(&content[start], &content[start] + PAGE);
            for (size_t n = 4; n < heard.size(); n++) {
                uint32_t place = (address() + n - 4) % PAGE;
                page[place] = content[start + place] & heard[n];
            }
            change(start, page);
        }
    }

    void change(uint32_t start, const std::vector<uint8_t> &wanted) {
        for (uint32_t bit = 0; bit < 8 * wanted.size(); bit++)
            if ((content[start + bit / 8] ^ wanted[bit / 8]) >> bit % 8 & 1) flips.push_back(8 * start + bit);
        std::shuffle(flips.begin(), flips.end(), random);
        enabled = false;
    }
};
