// Reads a recorded session with the client's own headers, as a check on kymo's tables and arithmetic.
//
//   reference sizes     the bytes of each event's fields, in the order of their tags
//   reference < STREAM  the count and total nanoseconds of each site's zones, sorted
#include <cmath>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/TracyProtocol.hpp"
#include "common/TracyQueue.hpp"
#include "common/tracy_lz4.hpp"

using namespace tracy;
using T = QueueType;

template <class V> static V take(const char*& at) {
    V value;
    memcpy(&value, at, sizeof value);
    at += sizeof value;
    return value;
}

static std::string decompress(const char* at, const char* end) {
    std::string events;
    static char block[TargetFrameSize];
    while (at < end) {
        const auto length = take<lz4sz_t>(at);
        events.append(block, LZ4_decompress_safe_usingDict(at, block, length, sizeof block, events.data(), events.size()));
        at += length;
    }
    return events;
}

// The length of the bytes that follow an event's fields.
static size_t tail_length(T type, const char*& at) {
    if (type == T::FrameImageData || type == T::SymbolCode || type == T::SourceCode) return take<uint32_t>(at);
    if (type >= T::StringData) return take<uint16_t>(at);
    const bool is_text = type == T::SingleStringData || type == T::SecondStringData;
#if MINOR >= 14
    if (type == T::SingleStringData8 || type == T::SecondStringData8) return take<uint8_t>(at);
    return is_text ? take<uint16_t>(at) + ProtocolOffset8Bit : 0;
#else
    return is_text ? take<uint16_t>(at) : 0;
#endif
}

static int64_t widest(int64_t step) {
#if MINOR >= 14
    if (step >= 0) return step + ProtocolOffset32Bit;
#endif
    return step;
}

int main(int argc, char**) {
    if (argc > 1) {
        for (size_t size : QueueDataSize) printf("%zu\n", size - sizeof(QueueHeader));
        return 0;
    }
    const std::string stream(std::istreambuf_iterator<char>(std::cin), {});
    const char* at = stream.data() + sizeof(HandshakeStatus);
    const auto welcome = take<WelcomeMessage>(at);
    const std::string events = decompress(at, stream.data() + stream.size());

    // kymo holds the counter's rate to 48 binary places.
    const __int128 rate = llround(ldexp(welcome.timerMul, 48));
    int64_t ticks = 0;
    uint32_t thread = 0;
    std::string inline_site;
    std::map<uint32_t, uint64_t> fibers;
    std::map<uint64_t, std::vector<std::pair<std::string, int64_t>>> open;
    std::map<std::string, std::pair<int64_t, int64_t>> totals;
    const auto advance = [&](int64_t step) { return int64_t(((ticks += step) - welcome.initBegin) * rate >> 48); };
    const auto zones = [&]() -> auto& { return open[fibers[thread] ? fibers[thread] : thread]; };
    const auto begin = [&](int64_t step, uint64_t site) { zones().push_back({std::to_string(site), advance(step)}); };
    const auto end = [&](int64_t step) {
        auto& total = totals[zones().back().first];
        total = {total.first + 1, total.second + advance(step) - zones().back().second};
        zones().pop_back();
    };
    for (at = events.data(); at < events.data() + events.size();) {
        QueueItem item;
        memcpy(&item, at, QueueDataSize[uint8_t(*at)]);
        at += QueueDataSize[item.hdr.idx];
        const size_t length = tail_length(item.hdr.type, at);
        switch (item.hdr.type) {
        case T::ThreadContext: thread = item.threadCtx.thread, ticks = 0; break;
        case T::SourceLocationPayload: inline_site.assign(at, length); break;
        case T::ZoneBeginAllocSrcLoc: zones().push_back({inline_site, advance(item.zoneBegin.time)}); break;
        case T::ZoneBegin: case T::ZoneBeginCallstack: begin(widest(item.zoneBegin.time), item.zoneBegin.srcloc); break;
        case T::ZoneEnd: end(widest(item.zoneEnd.time)); break;
#if MINOR >= 14
        case T::ZoneBegin16: case T::ZoneBeginCallstack16: begin(item.zoneBegin16.time, item.zoneBegin16.srcloc); break;
        case T::ZoneBegin32: case T::ZoneBeginCallstack32: begin(item.zoneBegin32.time + ProtocolOffset16Bit, item.zoneBegin32.srcloc); break;
        case T::ZoneEnd16: end(item.zoneEnd16.time); break;
        case T::ZoneEnd32: end(item.zoneEnd32.time + ProtocolOffset16Bit); break;
        case T::SectionEnter: case T::SectionLeave: advance(item.sectionLeave.time); break;
#endif
        case T::FiberEnter: advance(item.fiberEnter.time), fibers[thread] = item.fiberEnter.fiber; break;
        case T::FiberLeave: advance(item.fiberLeave.time), fibers[thread] = 0; break;
        case T::GpuZoneBegin: case T::GpuZoneEnd: advance(item.gpuZoneEnd.cpuTime); break;
        case T::PlotDataInt: case T::PlotDataFloat: case T::PlotDataDouble: advance(item.plotDataInt.time); break;
        default: break;
        }
        at += length;
    }
    std::multiset<std::pair<int64_t, int64_t>> sorted;
    for (const auto& site : totals) sorted.insert(site.second);
    for (const auto& [count, total] : sorted) printf("%lld %lld\n", (long long)count, (long long)total);
}
