/** The renderer passes this to the closure around these scripts. */
declare const settings: {
  /** `snapshot.remove` */
  remove: string[];
  /** `render.max_size` */
  maxSize: number;
};
