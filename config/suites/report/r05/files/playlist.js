export class Playlist {
  constructor(name) {
    this.name = name;
    this.tracks = [];
  }

  add(title, seconds) {
    this.tracks.push({ title, seconds });
  }

  remove(title) {
    this.tracks = this.tracks.filter((track) => track.title !== title);
  }

  titles() {
    return this.tracks.map((track) => track.title);
  }
}
