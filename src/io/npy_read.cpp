// Reads the elements of a NumPy file, in one of three ways. Numbers stored just as they are wanted go straight into
// the array. Others in C order are dealt out to their fields a chunk at a time. Fortran order is read whole, and then
// transposed.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "io/choices.hpp"
#include "io/npy.hpp"
#include "support/host_memory.hpp"
#include "support/utility.hpp"

namespace keel::detail {
namespace npy {
namespace {

class Reader {
 public:
  Reader(Input& input, const ElementType& element, std::size_t rank, const RowChoice& choose_rows)
      : input_(input),
        element_(element),
        header_(read_header(input)),
        sources_(match(header_, element, rank, input)),
        whole_(header_) {
    run_ = header_.data_bytes;
    if (choose_rows) {
      keep_rows(choose_rows(header_.shape[0]));
      sources_ = match(header_, element, rank, input);
    }
    shape_ = std::span(header_.shape).first(rank);
    if (const auto left = input_.left_if_short_of(whole_.data_bytes, bytes_needed())) fail_short(*left);
  }

  Values read() {
    count_ = element_count(shape_, {});
    for (const Source& source : sources_) fields_.push_back(allocate_field(count_, source.wanted));

    if (is_stored_as_wanted()) {
      take(fields_[0].get(), header_.data_bytes);
    } else if (header_.is_fortran_order && !shape_.empty() && count_ > 0) {
      read_fortran_order();
    } else if (count_ > 0) {
      read_c_order();
    }
    skip(whole_.data_bytes - position_);
    input_.finish();
    normalise_choices(element_, fields_, count_, input_);
    const std::vector<std::shared_ptr<const void>> data(fields_.begin(), fields_.end());
    return store(shape_, static_cast<std::size_t>(count_), collect(sources_, &Source::wanted), data, {});
  }

 private:
  /// From here on it is as if the file had only those. In Fortran order they are a run of each column.
  void keep_rows(std::pair<std::int64_t, std::int64_t> chosen) {
    const auto [first, rows] = chosen;
    const std::int64_t height = std::max<std::int64_t>(std::exchange(header_.shape[0], rows), 1);
    const std::int64_t step = header_.is_fortran_order ? header_.dtype.size : header_.data_bytes / height;
    header_.data_bytes = header_.data_bytes / height * rows;
    std::tie(lead_, run_, period_) = std::tuple{first * step, rows * step, height * step};
  }

  /// The size of the array that is read. It is a `double`, since a header may claim more than an integer can count.
  [[nodiscard]] double bytes_needed() const {
    double bytes = 0;
    for (const Source& source : sources_) bytes += size_of(source.wanted);
    for (const std::int64_t extent : shape_) bytes *= static_cast<double>(extent);
    return bytes;
  }

  [[noreturn]] void fail_short(std::int64_t left) const {
    input_.fail(fmt::format("the header claims {} bytes for the shape [{}], but only {} follow", whole_.data_bytes,
                            fmt::join(whole_.shape, ", "), left));
  }

  void advance(std::int64_t wanted, std::int64_t got) {
    position_ += got;
    if (got < wanted) fail_short(position_);
  }

  void skip(std::int64_t bytes) { advance(bytes, input_.skip(bytes)); }

  void take(void* to, std::int64_t bytes) {
    for (std::int64_t done = 0; done < bytes;) {
      skip(lead_ + taken_ / run_ * period_ + taken_ % run_ - position_);
      const std::int64_t count = std::min(bytes - done, run_ - taken_ % run_);
      advance(count, input_.read(static_cast<char*>(to) + done, count));
      done += count;
      taken_ += count;
    }
  }

  /// A stored bool may be any byte, so it is never taken as it is.
  [[nodiscard]] bool is_stored_as_wanted() const {
    if (sources_.size() != 1 || header_.is_fortran_order) return false;
    const Source& only = sources_[0];
    return only.stored == only.wanted && only.wanted != Type::boolean && !only.is_big_endian &&
           header_.dtype.size == size_of(only.wanted);
  }

  /// Makes `count` elements, from position `first` on, out of stored ones that lie `stride` bytes apart.
  void deal(const char* stored, std::int64_t stride, std::int64_t first, std::int64_t count) {
    for (std::size_t k = 0; k < sources_.size(); ++k) {
      const Source& source = sources_[k];
      const int size = size_of(source.wanted);
      char* to = static_cast<char*>(fields_[k].get()) + first * size;
      if (!source.stored) {
        std::memset(to, 0, static_cast<std::size_t>(count * size));
      } else if (!convert({*source.stored, stored + source.offset, stride, source.is_big_endian},
                          {source.wanted, to, size}, count)) {
        input_.fail("the file " + lossy_conversion_text("an f32 value", "bf16"));
      }
    }
  }

  void read_c_order() {
    const std::int64_t record = header_.data_bytes / count_;
    const std::int64_t step = std::clamp<std::int64_t>(chunk_bytes / std::max<std::int64_t>(record, 1), 1, count_);
    const auto chunk = allocate_host(step * record, {});
    for (std::int64_t first = 0; first < count_; first += step) {
      const std::int64_t count = std::min(step, count_ - first);
      take(chunk.get(), count * record);
      deal(static_cast<const char*>(chunk.get()), record, first, count);
    }
  }

  /// The first axis is contiguous in the file and the last in the array. Going down the first in strips of the last
  /// uses every cache line of both while it is there.
  void read_fortran_order() {
    const auto memory = allocate_field(header_.data_bytes, Type::u8);
    take(memory.get(), header_.data_bytes);
    const auto* stored = static_cast<const char*>(memory.get());
    const auto strides = strides_of(shape_, header_.dtype.size, true);
    if (shape_.size() == 1) return deal(stored, strides[0], 0, count_);

    constexpr std::int64_t strip = 128;
    const std::int64_t height = shape_.front();
    const std::int64_t width = shape_.back();
    const std::int64_t planes = count_ / height / width;
    for (std::int64_t plane = 0; plane < planes; ++plane) {
      const char* corner = stored;
      std::int64_t rest = plane;
      for (std::size_t axis = shape_.size() - 2; axis > 0; rest /= shape_[axis--]) {
        corner += rest % shape_[axis] * strides[axis];
      }
      for (std::int64_t j = 0; j < width; j += strip) {
        for (std::int64_t i = 0; i < height; ++i) {
          deal(corner + i * strides.front() + j * strides.back(), strides.back(), (i * planes + plane) * width + j,
               std::min(strip, width - j));
        }
      }
    }
  }

  Input& input_;
  const ElementType& element_;
  Header header_;
  std::vector<Source> sources_;
  const Header whole_;
  std::span<const std::int64_t> shape_;
  std::int64_t count_ = 0;
  std::int64_t lead_ = 0, run_ = 0, period_ = 0;  // After the lead, the first `run_` bytes of each period are wanted.
  std::int64_t taken_ = 0, position_ = 0;         // Among those, and among all.
  std::vector<std::shared_ptr<void>> fields_;
};

}  // namespace

Values read_array(Input& input, const ElementType& element, std::size_t rank, const RowChoice& choose_rows) {
  return Reader(input, element, rank, choose_rows).read();
}

}  // namespace npy

Values read_npy(const std::filesystem::path& path, const ElementType& element, std::size_t rank) {
  return npy::read_array(*open_file(path), element, rank);
}

}  // namespace keel::detail
