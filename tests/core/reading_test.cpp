#include <fcntl.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <limits>
#include <sstream>

#include "core/errors.hpp"
#include "core/files.hpp"
#include "core/inputs.hpp"
#include "core/record_json.hpp"
#include "tests/support/support.hpp"

namespace gputime {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

std::string frozen() { return read_file(test::source_path("tests/formats/record-1.gputime.json")); }

std::string frozen_with(const std::string& from, const std::string& to) {
  std::string text = frozen();
  return text.replace(text.find(from), from.size(), to);
}

std::string decoded(const std::string& bytes) {
  std::istringstream stream{bytes};
  return read_text(stream, max_record_bytes);
}

std::string refusal(const std::string& text) {
  try {
    static_cast<void>(parse_record(decoded(text)));
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string repeated(const std::string& text, std::size_t times) {
  std::string result;
  while (times-- > 0) {
    result += text;
  }
  return result;
}

void expect_unreadable(const fs::path& path, const std::string& cause) {
  EXPECT_THAT([&] { return load_record(path); },
              ThrowsMessage<InputError>(AllOf(StartsWith(path.string()), HasSubstr(cause))));
}

std::ptrdiff_t files_in(const fs::path& folder) {
  return std::distance(fs::directory_iterator(folder), {});
}

TEST(RecordFormat, Version1ReadsAndIsWrittenAlike) {
  const Record record = parse_record(frozen());
  EXPECT_EQ(record.seed, 4294967295U);
  EXPECT_EQ(record.elapsed, std::chrono::seconds{9});
  EXPECT_EQ(record.software.driver, "580.10");
  EXPECT_EQ(record.gpu.peak_bytes_per_s, 3'000'000'000'000);
  ASSERT_EQ(record.measurements.size(), 6U);
  EXPECT_THAT(record.measurements[1].series.at("reading_ns"), ElementsAre(9500, 10000, 10500));
  EXPECT_EQ(record.measurements[5].status, Status::excused);
  EXPECT_EQ(serialise(record), frozen());
}

TEST(RecordFormat, EveryRecordingReads) {
  for (const char* kind : {"healthy", "faulty"}) {
    if (fs::exists(test::source_path("ctest/recordings") / kind)) {
      for (const fs::path& path : test::recordings(kind)) {
        EXPECT_FALSE(load_record(path).measurements.empty()) << path;
      }
    }
  }
}

TEST(RecordFormat, ReadsAsWindowsSavesIt) {
  std::string crlf;
  std::string little = "\xFF\xFE";
  std::string big = "\xFE\xFF";
  for (const char letter : frozen()) {
    crlf += letter == '\n' ? "\r\n" : std::string{letter};
    little += {letter, '\0'};
    big += {'\0', letter};
  }
  for (const std::string& text : {"\xEF\xBB\xBF" + crlf, little, big}) {
    const test::Scratch scratch;
    const std::string path = scratch.write("saved", text);
    EXPECT_EQ(load_record(path), parse_record(frozen()));
    EXPECT_EQ(kind_of_file(path), FileKind::record);
  }
}

TEST(RecordFormat, PassesOverKeysThatALaterReleaseAdds) {
  EXPECT_EQ(parse_record(frozen_with("\"seed\"", R"("later": [{}], "seed")")),
            parse_record(frozen()));
}

TEST(RecordFormat, DeepNestingAndLongListsOfObjectsDoNoHarm) {
  for (const std::string& value :
       {repeated("[", 400'000) + repeated("]", 400'000), "[" + repeated("{},", 400'000) + "0]"}) {
    EXPECT_EQ(parse_record(frozen_with("\"seed\"", "\"later\":" + value + ",\"seed\"")),
              parse_record(frozen()));
    EXPECT_THAT(refusal("{\"format\":" + value + "}"), HasSubstr("not a gputime record"));
  }
}

TEST(RecordFormat, AMeasurementReadsBackFromItsJson) {
  for (const Measurement& measurement : parse_record(frozen()).measurements) {
    EXPECT_EQ(Json(measurement).get<Measurement>(), measurement);
  }
}

TEST(Encoding, Utf16KeepsCharactersBeyondAscii) {
  EXPECT_EQ(decoded("\xFF\xFE\xB5\x00\x3D\xD8\x42\xDE"s), "µ🙂");
  EXPECT_EQ(decoded("\xFE\xFF\x00\xB5\xD8\x3D\xDE\x42"s), "µ🙂");
}

TEST(RecordFormat, KeepsAbsurdDurationsForTheJudge) {
  const Record record = parse_record(frozen_with("[9000,", "[-9223372036854775808,"));
  EXPECT_EQ(record.measurements[0].series.at("reading_ns")[0],
            std::numeric_limits<std::int64_t>::min());
}

TEST(BadRecord, IsCutShortWhereverItEnds) {
  const std::string whole = frozen();
  for (std::size_t size = 1; size < whole.rfind('}'); ++size) {
    ASSERT_THAT(refusal(whole.substr(0, size)), HasSubstr("cut short")) << size;
  }
}

TEST(BadRecord, NamesTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "is empty"},
      {"\xEF\xBB\xBF \r\n", "is empty"},
      {"name,value\n", "not a gputime record"},
      {"[]", "not a gputime record"},
      {R"({"format": 7})", "not a gputime record"},
      {"\x1F\x8B\x08", "compressed"},
      {frozen() + frozen(), "expected end of input"},
      {frozen() + "\0\0"s, "is damaged"},
      {frozen_with("Synthetic CPU", "caf\xE9"), "ill-formed UTF-8"},
      {frozen_with("Synthetic CPU", "caf\xE9"), "line 12"},
      {"\xFF\xFE{", "not valid UTF-16"},
      {"\xFF\xFE\x00\xDC"s, "not valid UTF-16"},
      {frozen_with("\"missing\":1", R"("missing":1,"missing":0)"), "\"missing\" is given twice"},
      {frozen_with("\"format_version\": 1", "\"format_version\": 2"), "has format version 2"},
      {frozen_with("\"catalogue_version\": 1", "\"catalogue_version\": 0"), "catalogue_version"},
      {frozen_with("\"seed\"", "\"sead\""), "\"seed\" is missing"},
      {frozen_with("\"seed\"", R"("level": "full", "seed")"), "\"level\" is given twice"},
      {frozen_with("\"quick\"", "\"fast\""), "level: \"fast\" is not known"},
      {frozen_with("\"round\":1", "\"round\":6"), "round 6 is not from 0 to 5"},
      {frozen_with("\"round\":1", "\"round\":-1"), "round -1"},
      {frozen_with("\"round\":1", "\"round\":4294967297"), "within range"},
      {frozen_with("\"missing\":1", "\"missing\":-1"), "missing is negative"},
      {frozen_with("\"index\":1", "\"index\":-1"), "index: expected a number from 0"},
      {frozen_with("9500,", "9500.5,"), "item 2: series: reading_ns: item 1: expected a whole"},
      {frozen_with("9500,", "null,"), "a whole number"},
      {frozen_with("9500,", "9223372036854775808,"), "within range"},
      {frozen_with("9500,", "1e999,"), "overflow"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(refusal(text), HasSubstr(cause));
  }
}

TEST(BadRecord, StopsAtDeepNesting) {
  EXPECT_THAT(refusal("{\"a\":" + repeated("[", 1'000'000)), HasSubstr("1000000 opening brackets"));
}

TEST(BadFile, IsNamedWithItsCause) {
  const test::Scratch scratch;
  expect_unreadable(scratch.path() / "absent", "No such file");
  expect_unreadable(scratch.path(), "Is a directory");
  expect_unreadable("/dev/zero", "larger than the limit");
  expect_unreadable(scratch.write("empty", ""), "is empty");

  const fs::path large = scratch.write("large", frozen());
  fs::resize_file(large, max_record_bytes + 1);
  expect_unreadable(large, "larger than the limit of 32 MiB");
}

TEST(BadFile, IsListedWithPathAndCauseApart) {
  const test::Scratch scratch;
  const std::string path = scratch.write("empty", "");
  const auto bad = load_each(gather_records({path}), [](std::size_t, const Record&) {});
  EXPECT_THAT(bad, ElementsAre(testing::FieldsAre(path, "is empty")));
}

TEST(Stream, IsSplitIntoItsRecordsAndWhatLiesBetween) {
  std::string line = frozen();
  std::erase(line, '\n');
  const std::string cut = line.substr(0, 100);
  EXPECT_THAT(split_records("Welcome\n" + line + "\r\n" + cut + '\n' + line + frozen() + "\nbye"),
              ElementsAre("Welcome", line, cut, line, StartsWith("{\n"), "bye"));
  EXPECT_THAT(split_records("\n"), ElementsAre("\n"));
}

TEST(Pipe, CarriesARecord) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
  write_file("/dev/fd/" + std::to_string(ends[1]), frozen());
  close(ends[1]);
  EXPECT_EQ(load_record("/dev/fd/" + std::to_string(ends[0])), parse_record(frozen()));
  close(ends[0]);
}

/// Stands in for a disk that fills part of the way through a write.
class RoomFor {
 public:
  explicit RoomFor(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit small{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
  }
  RoomFor(const RoomFor&) = delete;
  RoomFor& operator=(const RoomFor&) = delete;
  ~RoomFor() {
    setrlimit(RLIMIT_FSIZE, &before_);
    static_cast<void>(std::signal(SIGXFSZ, handler_));
  }

 private:
  sighandler_t handler_;
  rlimit before_{};
};

TEST(Writing, AFullDiskIsAnErrorAndLeavesTheOldFileWhole) {
  const test::Scratch scratch;
  const std::string path = scratch.write("report", "old");
  const auto overfill = [&] {
    const RoomFor room(1000);
    write_file(path, repeated("new", 1000));
  };
  EXPECT_THAT(overfill, ThrowsMessage<std::system_error>(HasSubstr("cannot write " + path)));
  EXPECT_EQ(read_file(path), "old");
  EXPECT_EQ(files_in(scratch.path()), 1);
}

TEST(Writing, APipeIsWrittenToAndNotReplaced) {
  const test::Scratch scratch;
  const fs::path path = scratch.path() / "pipe";
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  const int reader = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  write_file(path, "text");
  EXPECT_TRUE(fs::is_fifo(path));
  std::string received(8, '\0');
  received.resize(read(reader, received.data(), received.size()));
  EXPECT_EQ(received, "text");
  close(reader);
}

TEST(Writing, KeepsLinksAndPermissions) {
  const test::Scratch scratch;
  const fs::path target = scratch.write("target", "old");
  fs::permissions(target, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("target", scratch.path() / "link");
  write_file(scratch.path() / "link", "new");
  EXPECT_EQ(read_file(target), "new");
  EXPECT_EQ(fs::status(target).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_TRUE(fs::is_symlink(scratch.path() / "link"));
}

TEST(Writing, RefusesALoopOfLinks) {
  const test::Scratch scratch;
  fs::create_symlink("loop", scratch.path() / "loop");
  EXPECT_THROW(write_file(scratch.path() / "loop", "text"), std::system_error);
}

TEST(Writing, AppendsToAFileThatIsOpenAsAStream) {
  const test::Scratch scratch;
  const std::string log = scratch.write("log", "old ");
  const int stream = open(log.c_str(), O_WRONLY | O_CLOEXEC);
  write_file("/dev/fd/" + std::to_string(stream), "new");
  close(stream);
  EXPECT_EQ(read_file(log), "old new");
}

TEST(Writing, RefusesAFolderAndLeavesNoDraft) {
  const test::Scratch scratch;
  fs::create_directory(scratch.path() / "folder");
  EXPECT_THROW(write_file(scratch.path() / "folder", "text"), std::system_error);
  EXPECT_EQ(files_in(scratch.path()), 1);
  EXPECT_THROW(prepare_folder(scratch.write("file", "") + "/below"), InputError);
}

TEST(Writing, RecordNamesNeverCollideOrLeaveTheFolder) {
  const test::Scratch scratch;
  Record record = parse_record(frozen());
  record.host.name = "../host";
  for (int run = 0; run < 10; ++run) {
    EXPECT_EQ(load_record(save_record(record, scratch.path())), record);
  }
  EXPECT_EQ(files_in(scratch.path()), 10);
}

}  // namespace
}  // namespace gputime
