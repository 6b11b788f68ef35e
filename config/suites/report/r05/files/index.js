import { Playlist } from "./playlist.js";

const list = new Playlist("Morning");
list.add("Aubade", 185);
console.log(list.titles().join(", "));
